package input_test

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/input"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

type (
	opts     = input.Options
	fileOpts = input.FileOptions
	variable = input.Variable
)

const (
	lipid     = "158 14 0 0 52 12 23 78"
	lipidRows = "0,0,0,158 / 0,0,1,14 / 1,0,0,52 / 1,0,1,12 / 1,1,0,23 / 1,1,1,78"
)

func where(tests ...string) opts { return files(fileOpts{Where: tests}) }

func repeat(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i%2, i+1)
	}
	return text.String()
}

func TestLayouts(t *testing.T) {
	for _, c := range []struct {
		name, file string
		options    opts
		want       string
	}{
		{"counts", "z,x,y,n / " + lipidRows, opts{}, lipid},
		{"synonyms", "Arm,Treatment_received,Outcome,_freq / " + lipidRows, opts{}, lipid},
		{"a named column is not found again", "treatment,received,y,n / " + lipidRows, opts{Z: variable{Column: "TREATMENT"}}, lipid},
		{"two-row header", "Assigned,Received,Outcome,Count / z,x,y,n / " + lipidRows, opts{}, lipid},
		{"events", "z,x,events,total / 0,0,14,172 / 1,0,12,64 / 1,1,78,101 / Total,,104,337", opts{}, lipid},
		{"named events", "z,x,fell,n / 0,0,14,172 / 1,0,12,64 / 1,1,78,101", opts{Events: "fell"}, lipid},
		{"grand total", "z,x,y,n / " + lipidRows + " / Total,4,3,337", opts{}, lipid},
		{"unlabelled total", "z,x,y,n / " + lipidRows + " / ,,,337", opts{}, lipid},
		{"subtotals", "z,x,y,n / 0,Total,,172 / 1,,Total,165 / " + lipidRows + " / Total,,,337 / Note: model data, not real", opts{}, lipid},
		{"nothing recorded", "z,x,y,n / 0,0,0,5 / 0,,,5 / 1,1,1,4 / 1,,,2", opts{}, "5 0 0 0 ?5 0 0 0 4 ?2"},
		{"an ordinal response", "z,x,response,n / 0,0,1,5 / 0,0,2,6 / 1,1,3,4", opts{}, "5 6 0 0 0 0 0 0 0 0 0 4"},
		{"margins", "z,x,y,n / " + lipidRows + " / All,0,0,210 / All,0,1,26 / All,1,0,23 / All,1,1,78", opts{}, lipid},
		{"totals in an unused column", "site,z,x,y,n / a,0,0,0,3 / b,0,0,0,4 / a,1,1,1,5 / Total,0,0,0,7 / Total,1,1,1,5", opts{}, "7 0 0 0 0 0 0 5"},
		{"Total as a treatment", "z,x,y,n / 0,Partial,0,3 / 0,Total,1,4 / 1,Total,1,5", opts{X: variable{Levels: []string{"Partial", "Total"}}}, "3 0 0 4 0 0 0 5"},
		{"Total as an arm", "z,x,y / Total,1,1 / Partial,0,0 / Total,1,1", opts{}, "1 0 0 0 0 0 0 2"},
		{"ALL as a stratum", "s,z,x,y,n / ALL,0,0,0,3 / ALL,1,1,1,4 / AML,0,0,0,5", opts{Strata: "s"}, "3 0 0 0 0 0 0 4 5 0 0 0 0 0 0 0"},
		{"an empty stratum", "s,z,x,y,n / 10,0,0,0,3 / 5,0,0,0,0 / 9,1,1,1,4 / 9,0,0,0,1", opts{Strata: "s"}, "1 0 0 0 0 0 0 4 3 0 0 0 0 0 0 0"},
		{"thousands with points", "z;x;y;n / 0;0;0;12.000 / 1;1;1;11.514", opts{}, "12000 0 0 0 0 0 0 11514"},
		{"thousands with spaces", "z\tx\ty\tn / 0\t0\t0\t12\u202f000 / 1\t1\t1\t1'234'567 / 1\t0\t1\t1,00,000", opts{}, "12000 0 0 0 0 100000 0 1234567"},
		{"whole decimals", "z,x,y,n / 0.0,0,0,12.000 / 1e0,+1,１,1.5e1", opts{}, "12 0 0 0 0 0 0 15"},
		{"stated decimal mark", "z;d;y / 0;1.234;0 / 1;12;1", opts{X: variable{Column: "d<100"}, FileOptions: fileOpts{Decimal: ','}}, "1 0 0 0 0 0 0 1"},
		{"a zero through pandas", "z,d,y / 0,5.397605346934028e-79,0 / 1,12,1", opts{X: variable{Column: "d>0"}}, "1 0 0 0 0 0 0 1"},
		{"probabilities", "z;x;y;p / 0;0;0;0,25 / 0;0;1;75% / 1;1;0;1/3 / 1;1;1;2/3", opts{}, "1/4 3/4 0 0 0 0 1/3 2/3"},
		{"missing values", "z,x,y / 0,,1 / 0,0,99.0 / 1,1,1 / 1,.a,unk / NA,1,1", files(fileOpts{NA: []string{"99", "UNK"}}), "0 0 ?1 0 0 ?1 0 0 0 1 ?1"},
		{"comparisons keep missing", "z,d,s / 0,79.9,DIED / 1,80,Alive / 1,NA,died", opts{X: variable{Column: "d >= 80"}, Y: variable{Column: "s=='Died'"}}, "0 1 0 0 0 0 1 0 ?1"},
		{"a name with an operator", "z,d>=80,y / 0,0,0 / 1,1,1", opts{X: variable{Column: "d>=80"}}, "1 0 0 0 0 0 0 1"},
		{"no events", "z,x,y / 0,0,N / 1,1,N", opts{Y: variable{Column: "y==Y"}}, "1 0 0 0 0 0 1 0"},
		{"cuts", "z,x,y / 0,0,9.9 / 0,0,10 / 1,1,30", opts{Y: variable{Cuts: []float64{10, 20, 30}}}, "1 1 0 0 0 0 0 0 0 0 0 0 0 0 0 1"},
		{"a flag's blanks", "z,x,FL / 0,0, / 1,1,Y", opts{Y: variable{Column: "fl"}, FileOptions: fileOpts{Blank: map[string]string{"fl": "N"}}}, "1 0 0 0 0 0 0 1"},
		{"!= keeps blanks", "z,x,y,t / 0,0,0, / 1,1,1, / 1,1,high,LOCF", where("t!=locf"), "1 0 0 0 0 0 0 1"},
		{"== nothing keeps blanks", "z,x,y,t / 0,0,0, / 1,1,1,NA / 1,1,0,LOCF", where("t=="), "1 0 0 0 0 0 0 1"},
		{"a label with an operator", "z,x,y,age / 0,0,0,<65 / 1,1,1,<65 / 1,1,0,>=65", where("age==<65"), "1 0 0 0 0 0 0 1"},
		{"SUBJID within sites", "SITEID,SUBJID,z,x,y / 1,1,0,0,0 / 2,1,1,1,1", opts{}, "1 0 0 0 0 0 0 1"},
		{"a listed arm may be empty", "z,x,y / 0,0,0 / 2,1,1", opts{Z: variable{Levels: []string{"0", "1", "2"}}}, "1 0 0 0 0 0 0 1"},
		{"case-control", "z,x,y,n / 0,0,0,5 / 1,1,1,5", opts{Prevalence: big.NewRat(1, 10)}, "9/10 0 0 0 0 0 0 1/10"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := weights(mustRead(t, lines(c.file), c.options).Table); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestLevelOrder(t *testing.T) {
	for _, c := range []struct {
		rows    string
		options opts
		want    string
	}{
		{"10,1,Yes / 9,1.0, NO", opts{}, "[9 10] [0 1] [NO Yes]"},
		{"2,TRUE,-1 / 1,true,0.50", opts{}, "[1 2]? [false TRUE] [-1 0.5]"},
		{"Aspirin,Aspirin,Y / Control,control,N", opts{}, "[Control Aspirin] [control Aspirin] [N Y]"},
		{"ｐｌａｃｅｂｏ,ｎｏ,0 / a,yes,0", opts{}, "[ｐｌａｃｅｂｏ a] [ｎｏ yes] [0 1]"},
		{"b,0,0 / a,0,0", opts{}, "[a b]? [0 1] [0 1]"},
		{"control,0,0 / placebo,0,0", opts{}, "[control placebo]? [0 1] [0 1]"},
		{"high,none,0 / low,low,0", opts{X: variable{Levels: []string{"none", "low", "high"}}}, "[low high] [none low high] [0 1]"},
		{"1,1,2 / 2,2,2", opts{X: variable{Levels: []string{"2", "1"}}, Y: variable{Levels: []string{"1", "2", "3"}}}, "[2 1] [2 1] [1 2 3]"},
		{"0,0,NA / 1,0,EU", opts{Y: variable{Levels: []string{"NA", "EU"}}}, "[0 1] [0 1] [NA EU]"},
		{"0,0,1 / 1,0,3 / NA,0,5", opts{YRange: &input.Range{Observed: true}}, "[0 1] [0 1] [1 2 3 4 5]"},
	} {
		got := mustRead(t, lines("z,x,y / "+c.rows), c.options).Table
		if text := fmt.Sprintf("%v%s %v %v", got.Z.Levels, map[bool]string{true: "?"}[got.Z.Unordered], got.X.Levels, got.Y.Levels); text != c.want {
			t.Errorf("%s: got %s, want %s", c.rows, text, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		name, file string
		options    opts
		words      string // separated by "|"
	}{
		{"empty", "", opts{}, "t.csv|empty"},
		{"header only", "z,x,y", opts{}, "no rows"},
		{"no header", "0,0,1 / 1,1,0", opts{}, "add a header"},
		{"missing column", "z;y;n / 0;0;1", opts{}, `--x|"z", "y", "n"`},
		{"misspelt column", "z,x,response / 0,0,1", opts{Y: variable{Column: "responder"}}, `"responder"|are "response"`},
		{"two could be X", "arm,treatment,received,y / 0,0,0,0", opts{}, `"treatment", "received"|--x`},
		{"same name twice", "z,x,y,y / 0,0,0,0", opts{}, "columns 3 and 4"},
		{"n and p", "z,x,y,n,p / 0,0,0,1,1", opts{}, "--n or --p"},
		{"n numbers the rows", "z,n,x,y\n" + repeat("%d,%d,0,1\n", 25), opts{}, "--participants"},
		{"unrecognised counts", "z,x,y,Npat / " + lipidRows, opts{}, "--n Npat"},
		{"events taken for Y", "z,x,response,total / 0,0,1,5 / 0,1,3,12 / 1,0,2,6 / 1,1,7,14", opts{}, "--events response"},
		{"a count beside subjects", "USUBJID,z,x,y,count / a,0,0,1,5 / b,1,1,0,12", opts{}, "--participants"},
		{"unlabelled subtotals", "z,x,y,n / 0,0,0,5 / 0,,,5 / 1,1,1,4 / 1,1,0,4 / 1,,,8", opts{}, "line 3|subtotal|--blank x=NA"},
		{"subtotals of events", "z,x,events,total / 0,0,1,9 / 1,0,2,6 / 1,1,7,14 / 1,,9,20", opts{}, "line 5|subtotal"},
		{"subtotals over Y", "z,x,y,n / 0,0,0,5 / 0,0,1,2 / 0,0,,7 / 1,1,1,4 / 1,1,0,4 / 1,1,,8", opts{}, "line 4|subtotal|--blank y=NA"},
		{"PROC SUMMARY", "z,x,y,_FREQ_ / .,.,.,13 / 0,0,0,5 / 1,1,1,8", opts{}, "line 2|subtotal"},
		{"a total in other words", "z,x,events,total / a,0,1,9 / b,1,7,14 / Gesamt,,8,23", opts{}, `line 4|"Gesamt"|totals`},
		{"Excel's subtotals", "z,x,y,n / a,0,0,5 / a Total,,,5 / b,1,1,8 / b Total,,,8 / Grand Total,,,13", opts{}, `line 3|"a Total"`},
		{"a note among arms", "z,x,y / a,0,0 / b,1,1 / Extracted in May,,", opts{}, "line 4|notes"},
		{"no dose in the control arm", "z,x,y / 0,,0 / 1,50,1 / 1,90,0", opts{X: variable{Column: "x>=80"}}, "line 2|--blank x=0"},
		{"X as above", "z,x,y,n / 0,0,0,5 / 0,,1,6 / 1,1,0,7 / 1,,1,2", opts{}, "line 3|as above|--blank x=NA"},
		{"a footnote", "z,x,y,n / " + lipidRows + " / a Numbers of patients,,,", opts{}, "line 8|footnote"},
		{"two tables", "z,x,y,n / " + lipidRows + " /  / z,x,y,n / " + lipidRows, opts{}, "line 9|second table"},
		{"an arm of one", "z,x,y / " + strings.Repeat("Drug,1,1 / Placebo,0,0 / ", 10) + "Plcebo,0,0", opts{}, `line 22|"Plcebo"|--z-levels`},
		{"a row of sums", "z,x,y / " + strings.Repeat("Drug,1,1 / Placebo,0,0 / ", 10) + ",10,10", opts{}, "line 22|total"},
		{"a score named total", "z,x,y,total / " + strings.Repeat("0,0,0,7 / 1,1,1,3 / ", 10), opts{}, "--participants|--n total"},
		{"the N of TNM", "id,z,x,y,N\n" + repeat("%[2]d,%[1]d,0,1,2\n", 20), opts{}, "--participants"},
		{"9 in a table", "z,x,y,n / 0,0,0,4 / 1,1,1,5 / 1,1,9,2", opts{}, "line 4|--na 9"},
		{"percentage or count", "z,x,y,n / 0,0,0,8 (14)", opts{}, "line 2|not a count"},
		{"a column in use", "z,x,y / 0,0,0", opts{Strata: "z"}, `"z" is already in use|--z`},
		{"a total in a comparison", "z,x,y,n / 0,0,Died,2 / 0,0,Alive,3 / 0,0,Total,5", opts{Y: variable{Column: "y==Died"}}, `line 4|"Total"|--y-levels`},
		{"percent against proportions", "z,x,y / 0,0.2,0 / 1,0.9,1", opts{X: variable{Column: "x>=80%"}}, "proportions|0.8"},
		{"a proportion against percentages", "z,x,y / 0,20%,0 / 1,90%,1", opts{X: variable{Column: "x>=0.8"}}, "line 2|% sign"},
		{"negative count", "z,x,y,n / 0,0,0,5 / 1,1,1,-3", opts{}, "t.csv, line 3|negative"},
		{"word as count", "z,x,y,n /  / 0,0,0,five", opts{}, `line 3|"five"`},
		{"weights as counts", "z,x,y,n / 0,0,0,1.234", opts{}, "whole number"},
		{"huge count", "z,x,y,n / 0,0,0,9e15 / 1,0,0,9e15", opts{}, "line 3|limit"},
		{"too many events", "z,x,events,total / 0,0,5,4", opts{}, "line 2|5 events"},
		{"empty arm", "z,x,y,n / 0,0,0,5 / 1,1,1,0", opts{}, "arm z = 1"},
		{"one arm", "z,x,y / 0,0,0 / 0,1,1", opts{}, "arm z = 1"},
		{"bad sum", "z,x,y,p / 0,0,0,0.5 / 0,0,1,0.4 / 1,1,1,1", opts{}, "0.9 in the arm z = 0"},
		{"sum past its rounding", "z,x,y,p / 0,0,0,0.501 / 1,1,1,0.509", opts{}, "1.01 in all"},
		{"strata without shares", "s,z,x,y,p / a,0,0,0,1 / a,1,0,0,1", opts{Strata: "s"}, "joint"},
		{"wrong total", "z,x,y,n / " + lipidRows + " / Total,,,400", opts{}, "line 8|400|337"},
		{"as above", "z,x,y,n / 0,0,0,5 / ,0,1,6 / 1,1,1,7", opts{}, "line 3|--blank z=NA"},
		{"short row", "z,x,y / 0,0,0 / 1,1", opts{}, "line 3|truncated"},
		{"unquoted commas", "id,z,x,y / 1,0,0,5,1 / 2,1,1,5,0", opts{}, "line 2|quotes"},
		{"open quote", "z,x,y,t / 0,0,0,\"a / 1,1,1,b", opts{}, "line 2|never closed"},
		{"quote that swallows a row", "z,x,y,t / 0,0,0,\"a / 1,1,1,\"b\"", opts{}, "line 2|quotation"},
		{"unclear mark", "z;d;y / 0;1.234;0 / 1;12;1", opts{X: variable{Column: "d>5"}}, "line 2|--decimal"},
		{"not UTF-8", "z,x,y / caf\xe9,0,0", opts{}, "line 2|--encoding"},
		{"UTF-16 without a mark", "z\x00,\x00x\x00,\x00y\x00", opts{}, "--encoding"},
		{"no order", "z,x,y / 0,0,relapse / 1,1,remission", opts{}, "relapse|remission|--y-levels"},
		{"1 and 2", "z,x,y / 0,1,0 / 1,2,1", opts{}, "--x-levels 2,1"},
		{"one level", "z,x,y / 0,0,2 / 1,1,2", opts{}, "--y-levels"},
		{"outside the levels", "z,x,y / 0,0,a / 1,1,c", opts{Y: variable{Levels: []string{"a", "b"}}}, `line 3|"c"|--y-levels`},
		{"99", "z,x,y / 0,0,0 / 1,1,1 / 1,1,99", opts{}, "line 4|--na 99|--y-levels"},
		{"-9", "z,x,y / 0,0,0 / 1,-9,1", opts{}, "--na -9"},
		{"measured X", "z,x,y\n" + repeat("%d,%d,0\n", 11), opts{}, "--x 'x>=VALUE'|--x-levels"},
		{"measured Y", "z,y,x\n" + repeat("%d,%d,0\n", 31), opts{}, "--y-cuts"},
		{"word among arms", "z,x,y / 0,0,0 / 1,0,0 / l,0,0", opts{}, "line 4|among numbers"},
		{"misspelt arm", "z,x,y / Drug A,0,0 / Placebo,0,0 / DrugA.,0,0", opts{}, "line 4|spelling"},
		{"screen failures", "z,x,y / Drug,0,0 / Placebo,0,0 / Screen Failure,0,0", opts{}, "line 4|--na"},
		{"spreadsheet error", "z,x,y / 0,0,#REF!", opts{Y: variable{Column: "y==Died"}}, "line 2|#REF!"},
		{"flag", "z,x,y / 0,0, / 1,1,Y", opts{}, "--blank y=N"},
		{"flag in a comparison", "z,x,y / 0,0, / 1,1,Y", opts{Y: variable{Column: "y==Y"}}, "--blank y=N"},
		{"misspelt label", "z,x,y / 0,0,Dead / 1,1,Alive", opts{Y: variable{Column: "y==Died"}}, `"Died"|"Dead"`},
		{"word in a measurement", "z,x,y / 0,<5,0", opts{X: variable{Column: "x>3"}}, `line 2|"<5"`},
		{"long file", "USUBJID,z,x,y / a,0,0,0 / b,1,1,1 / a,0,0,1", opts{}, `line 4|USUBJID "a"|--where`},
		{"long file in visit order", "z,subjid,x,y\n" + strings.Repeat(repeat("%d,%d,0,0\n", 5000), 2), opts{}, "line 5002|--where"},
		{"long file in no order", "z,subjid,x,y / 0,b,0,0\n" + strings.Repeat(repeat("%d,%d,0,0\n", 5000), 2), opts{}, "line 5003|--where"},
		{"filter matches nothing", "z,x,y,v / 0,0,0,Week 8", where("v==Week 24"), `matches no row|"Week 8"`},
		{"filters disagree", "z,x,y / 0,0,0 / 1,1,1", where("z==0", "x==1"), "every --where"},
		{"filter's column", "z,x,y / 0,0,0", where("v==1"), `"v" for --where`},
		{"sheet of a text file", "z,x,y / 0,0,0", files(fileOpts{Sheet: "a"}), "--sheet"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := read(t, lines(c.file), c.options)
			wantError(t, err, strings.Split(c.words, "|")...)
			if _, ok := errors.AsType[*input.Error](err); !ok {
				t.Errorf("%T does not name the file", err)
			}
		})
	}
}

func TestNearMisreadsAreRead(t *testing.T) {
	for _, c := range []struct {
		file    string
		options opts
		want    string
	}{
		{"z,x,events,total / 0,0,0 (0),9 / 1,0,2 (33%),6 / 1,1,7 (50.0),14", opts{}, "9 0 0 0 4 2 7 7"},
		{"z,x,y,n / 0,0,0,12 / 0,0,NA,12 / 1,1,1,3", files(fileOpts{Blank: map[string]string{"y": "NA"}}), "?12"},
		{"z,x,y,n / 0,0,0,12 / 0,0,NA,12 / 1,1,1,3 / 1,1,NA,2", opts{}, "?12"},
		{"site,z,x,y,n / a,0,0,0,1 / b,0,0,0,2 / a,1,1,1,4 / Overall,0,0,0,3 / Overall,1,1,1,4", opts{}, "3 0 0 0 0 0 0 4"},
		{"disease,z,x,y,n / AML,0,0,0,1 / AML,1,1,1,4 / ALL,0,0,0,2 / ALL,1,1,1,4", opts{}, "3 0 0 0 0 0 0 8"},
		{",z,x,y,n / ,0,0,0,1 / ,1,1,1,2 / ,Note: all randomised,,,", opts{}, "1 0 0 0 0 0 0 2"},
		{"z,x,y,n / 0,0,0,1 / z,x,y,n / 1,1,1,2", opts{}, "1 0 0 0 0 0 0 2"},
		{"z,x,y / " + strings.Repeat("0,0,0 / 1,1,1 / ", 10) + "1,1,2", opts{YRange: &input.Range{Highest: 2}}, "10 1"},
	} {
		if got := weights(mustRead(t, lines(c.file), c.options).Table); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.file, got, c.want)
		}
	}
}

func TestSubjectsThatDifferAtTheEnd(t *testing.T) {
	mustRead(t, lines("USUBJID,z,x,y / 1,0,0,0 / 10,1,1,1 / 0,0,0,0 / a,0,0,0 / a0,0,0,0 / a9,0,0,0 / a:,0,0,0 / a/,0,0,0"), opts{})
}

func TestBadOptions(t *testing.T) {
	for flag, options := range map[string]opts{
		"--where":      where("visit"),
		"--x":          {X: variable{Column: "x=>3"}},
		"--z":          {Z: variable{Column: "z>low"}},
		"--y-cuts":     {Y: variable{Cuts: []float64{2, 1}}},
		"--y-levels":   {Y: variable{Levels: []string{"1", "1.0"}}},
		"--encoding":   files(fileOpts{Encoding: "runes"}),
		"--p":          files(fileOpts{Count: "n", Probability: "p"}),
		"--prevalence": {Prevalence: big.NewRat(65, 10)},
	} {
		_, err := read(t, lines("z,x,y,n / "+lipidRows), options)
		wantError(t, err, flag)
		if _, ok := errors.AsType[*option.Error](err); !ok {
			t.Errorf("%s: %v is not an OptionError", flag, err)
		}
	}
}

func TestAccount(t *testing.T) {
	file := lines("A title / age,z,x,y,n / 20,0,0,0,1 / 20,1,1,1,2 / 20,1,1,NA,4 / 20,NA,1,1,8 / 10,0,0,0,16 / NA,0,0,0,32 / Total,,,,63")
	for drop, want := range map[bool]string{
		false: "7 4 8 {Read:6 Analysed:3 Imputed:0 Filtered:2 Excluded:1 Failed:0 Skipped:2}",
		true:  "3 0 12 {Read:6 Analysed:2 Imputed:0 Filtered:2 Excluded:2 Failed:0 Skipped:2}",
	} {
		d := mustRead(t, file, files(fileOpts{Where: []string{"age>=18"}, DropMissing: drop}))
		type plainRows table.Rows
		if got := fmt.Sprintf("%d %d %d %+v", d.Participants, d.Missing, d.Excluded, plainRows(d.Files[0].Rows)); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
		if d.Participants != d.Table.Participants() {
			t.Errorf("the table has %d participants", d.Table.Participants())
		}
	}
}

func TestNotes(t *testing.T) {
	const file = "z,x,y,s,t / 0,0,0,a,Died / 1,1,1,,Alive / 1,1,1,a.,Lost / 1,NA,1,a,Lost / 0,0,1,,Died"
	for code, options := range map[string]opts{
		"filter-missing":      where("x>=0"),
		"filter-idle":         where("s!=b"),
		"missing-stratum":     {Strata: "s"},
		"similar-strata":      {Strata: "s"},
		"merged-labels":       {Y: variable{Column: "t==Died", Levels: []string{"0", "1"}}},
		"constant-comparison": {X: variable{Column: "x>=80"}},
		"empty-arm":           {Z: variable{Levels: []string{"0", "1", "2"}}},
	} {
		if notes := mustRead(t, lines(file), options).Notes; !slices.ContainsFunc(notes, func(n table.Note) bool { return n.Code == code }) {
			t.Errorf("no note %s in %v", code, notes)
		}
	}
	if notes := mustRead(t, lines(file), opts{}).Notes; notes != nil {
		t.Errorf("a plain reading has the notes %v", notes)
	}
}

func TestTwoSamples(t *testing.T) {
	outcomes := func(text string) *input.Source { return new(input.Stream("zy.csv", strings.NewReader(lines(text)))) }
	const treatments = "arm,x,adult / Drug,1,1 / Placebo,0,1 / Drug,0,0"
	d := mustRead(t, lines(treatments), opts{Outcomes: outcomes("z;events;total / placebo;1;3 / drug;4;9"), FileOptions: fileOpts{Where: []string{"adult==1"}}})
	if got := weights(d.Table); got != "1 0 2 1 0 1 5 4" || !d.Table.TwoSample() || len(d.Files) != 2 || d.Missing != 0 {
		t.Errorf("%s, %+v", got, d.Account)
	}
	_, err := read(t, lines(treatments), opts{Outcomes: outcomes("z,y / Drug,1")})
	wantError(t, err, "zy.csv", "Placebo")
	_, err = read(t, lines(treatments), opts{Outcomes: outcomes("z,y,p / Drug,1,1 / Placebo,1,1")})
	wantError(t, err, "same form")
}

func TestGroups(t *testing.T) {
	file := lines("g,z,x,y,n / b,0,0,1,1 / one arm,0,0,1,1 / 007,0,0,3,5 / bad,0,0,1,-1 / B,1,1,2,2 / 007,1,1,3,6 / bad,1,0,1,1 / 7,0,0,1,7 / 7.0,1,0,1,8 / Total,,,,99")
	groups, err := input.ReadGroups(t.Context(), input.Stream("t.csv", strings.NewReader(file)), "G", opts{Y: variable{Levels: []string{"1", "2", "3"}}})
	must(t, err)
	want := []string{"b: 1 0 0 0 0 0 0 0 0 0 2 0", "one arm: t.csv: the arm z = 1", "007: 0 0 5 0 0 0 0 0 0 0 0 6", "bad: t.csv, line 5", "7: 7 0 0 0 0 0 8 0 0 0 0 0"}
	if groups.Len() != len(want) || groups.Files[0].Rows.Failed != 2 {
		t.Fatalf("%d groups, %v", groups.Len(), groups.Files)
	}
	for i := range want {
		d, err := groups.Data(i)
		got := fmt.Sprint(err)
		if err == nil {
			got = weights(d.Table)
		}
		if got = groups.Label(i) + ": " + got; !strings.HasPrefix(got, want[i]) {
			t.Errorf("got %s, want %s", got, want[i])
		}
	}
}

func TestASubjectMayBeInEachGroup(t *testing.T) {
	file := lines("USUBJID,visit,z,x,y / a,1,0,0,0 / b,1,1,1,1 / a,2,0,0,1 / b,2,1,1,1 / b,2,1,1,0")
	groups, err := input.ReadGroups(t.Context(), input.Stream("t.csv", strings.NewReader(file)), "visit", opts{})
	must(t, err)
	_, err = groups.Data(0)
	must(t, err)
	_, err = groups.Data(1)
	wantError(t, err, "line 6", "USUBJID")
}

func TestParseCounts(t *testing.T) {
	for text, want := range map[string]string{
		"158, 14,0,0 52,12,23,78":   lipid,
		".5,.5,0,0,1/4,25%,0.5,0":   "1/2 1/2 0 0 1/4 1/4 1/2 0",
		"1,2,3":                     "needs 8",
		"1,2,3,4,5,6,7,-8":          "number 8 is negative",
		"1,2,3,4,5,x,7,8":           `number 6 ("x")`,
		"1,2,3,4,0,0,0,0":           "arm Z = 1",
		"1,2,3,4,5,6,7,0.5":         "all counts or all probabilities",
		"1e30,2,3,4,5,6,7,8":        "limit",
		".5,.4,0,0,.25,.25,.25,.25": "0.9 in the arm",
	} {
		d, err := input.ParseCounts(text, table.Binary, opts{})
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && weights(d.Table) != want {
			t.Errorf("%s: got %v, %v; want %s", text, d, err, want)
		}
	}
}

func TestReadJoint(t *testing.T) {
	joint := func(file string, options fileOpts, variables ...input.JointVariable) string {
		d, err := input.ReadJoint(t.Context(), input.Stream("t.csv", strings.NewReader(lines(file))), variables, options)
		if err != nil {
			return err.Error()
		}
		var described []string
		for _, v := range d.Joint.Variables {
			described = append(described, fmt.Sprintf("{%s %v %v}", v.Name, v.Levels, v.Unordered))
		}
		return fmt.Sprintf("{%v %v %d}", described, d.Joint.Rows, d.Joint.Participants)
	}
	a, n := input.JointVariable{Name: "A"}, input.JointVariable{Name: "N"}
	for _, c := range [][2]string{
		{joint("a,n / yes,b / no,NA / no, / yes,a", fileOpts{}, a, n), "{[{A [no yes] false} {N [a b] true}] [{[0 -1] 2/1} {[1 0] 1/1} {[1 1] 1/1}] 4}"},
		{joint("a,n,freq / 1,0,3 / 0,NA,4", fileOpts{DropMissing: true}, n, a), "{[{N [0 1] false} {A [0 1] false}] [{[0 1] 3/1}] 3}"},
		{joint("a,p / 2,0.33 / 0,0.66", fileOpts{}, input.JointVariable{Name: "A", Size: 3}), "{[{A [0 1 2] false}] [{[0] 2/3} {[2] 1/3}] 0}"},
		{joint("a / hi", fileOpts{}, input.JointVariable{Name: "A", Levels: []string{"lo", "hi"}}, input.JointVariable{Name: "B", Optional: true}), "{[{A [lo hi] false}] [{[1] 1/1}] 1}"},
		{joint("a,b / 1,1", fileOpts{}, a, n), `no column for the variable "N"`},
		{joint("a,p / 0,0.5 / 1,0.7", fileOpts{}, a), "add up to 1.2"},
		{joint("a / 0 / 1 / 2", fileOpts{}, input.JointVariable{Name: "A", Size: 2}), "the model gives it 2"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %s\nwant %s", c[0], c[1])
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := input.Read(ctx, input.Stream("s", endless{}), opts{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
