package records

import (
	"encoding/csv"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// splitAll reads text of which the first few bytes are already in hand.
func splitAll(t *testing.T, text string, separator byte, inHand int) (rows [][]string, lines []int) {
	r := newTextReader(strings.NewReader(text[inHand:]), separator)
	r.data = []byte(text[:inHand])
	for {
		row, err := r.Next()
		if errors.Is(err, io.EOF) {
			return rows, lines
		} else if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if row.Filled() > 0 {
			rows, lines = append(rows, row.Strings()), append(lines, r.Line())
		}
	}
}

func TestRowsDoNotDependOnWhereTheBufferEnds(t *testing.T) {
	for _, c := range []struct {
		text      string
		separator byte
		rows      [][]string
		lines     []int
	}{
		{"a, \"b,\"\"c\"\"\" ,\r\n\r\n\"d\r\ne\",f\r\"g\" h,i\"j", ',', [][]string{{"a", `b,"c"`, ""}, {"d\r\ne", "f"}, {`"g" h`, `i"j`}}, []int{1, 3, 5}},
		{"  a \t\"b \\\"c\\\"\"  \"\" \n1 2", ' ', [][]string{{"a", `b "c"`, ""}, {"1", "2"}}, []int{1, 2}},
		{"\ta b\t\t\n", '\t', [][]string{{"", "a b", "", ""}}, []int{1}},
	} {
		for inHand := range len(c.text) + 1 {
			if rows, lines := splitAll(t, c.text, c.separator, inHand); !reflect.DeepEqual(rows, c.rows) || !slices.Equal(lines, c.lines) {
				t.Fatalf("%q from %d: got %q on lines %v", c.text, inHand, rows, lines)
			}
		}
	}
}

// FuzzSplit holds the reader to encoding/csv on any file that both accept alike.
func FuzzSplit(f *testing.F) {
	f.Add("a,\"b,\"\"c\"\"\",\n\n\"d\ne\", f", uint8(5))
	f.Fuzz(func(t *testing.T, text string, inHand uint8) {
		reference := csv.NewReader(strings.NewReader(text))
		reference.FieldsPerRecord = -1
		all, err := reference.ReadAll()
		if err != nil || strings.Contains(text, "\r") { // it does not end a line at a bare \r
			return
		}
		tidy := func(rows [][]string) (kept [][]string) {
			for _, row := range rows {
				for i := range row {
					row[i] = strings.TrimSpace(row[i])
				}
				if strings.Join(row, "") != "" {
					kept = append(kept, row)
				}
			}
			return kept
		}
		rows, _ := splitAll(t, text, ',', min(int(inHand), len(text)))
		if got, want := tidy(rows), tidy(all); !reflect.DeepEqual(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestStrayQuotesThatSwallowRows(t *testing.T) {
	for _, rows := range []string{
		"0,0,\"\n1,1,ok\n1,0,\"\n",
		"0,0,\"\r\n1,1,\"\r\n",
		"0,\",0\n1,ok,1\n1,\",0\n",
		"\",0,0\n\",1,1\n",
		"0,0,\"about five\n1,1,ok\n1,0,grew 2\"\n",
		"0,0,\"\n1,1,late, again\n1,1,late, again\n1,0,\"\n",
	} {
		for _, separator := range []string{",", ";", "\t"} {
			refused(t, []byte(strings.ReplaceAll("arm,x,y\n0,1,1\n"+rows, ",", separator)), "ditto")
		}
	}
	refused(t, []byte("arm x y\n0 1 1\n0 0 \"\n1 1 \"\n"), "ditto")
	for _, remark := range []string{"late\nagain", "\nlate\n", "Seen:\nnausea, rash, fever", "a, b, c\nd, e, f", "Seen:\n1,5\nlater\nwell"} {
		got := mustRead(t, []byte("arm,x,y\n0,1,\""+remark+"\"\n1,1,ok\n"), Options{})
		equal(t, got.column(2), strings.TrimSpace(remark)+"|ok")
	}
}
