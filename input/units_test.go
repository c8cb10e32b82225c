package input_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/input"
	"github.com/ivbounds/ivbounds/input/internal/records/recordstest"
	"github.com/ivbounds/ivbounds/option"
)

func TestClustersWeightsAndCovariates(t *testing.T) {
	const file = "v,w,age,sex,stage,z,x,y / v10,1.5,40,M,1,0,0,0 / v9,2,,F,4+,1,1,1 / v10,0.25,61.5,,2,0,0,0 / ,,,,,,, / ,,70,F,1,,0,0"
	d := mustRead(t, lines(file), files(fileOpts{Cluster: "v", Weight: "w", Adjust: []string{"age,sex", "stage"}}))
	r := d.Table.Records
	got := fmt.Sprint(weights(d.Table), d.Participants, d.Excluded, r.Cluster, r.Weight, r.Covariates)
	if want := "7/4 0 0 0 0 0 0 23 1 [1 0 1] [1.5 2 0.25] [{age [40 NaN 61.5] []} {sex [1 0 NaN] [F M]} {stage [0 2 1] [1 2 4+]}]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	counts := mustRead(t, lines("v,z,x,y,n / a,0,0,0,5 / a,0,0,1,0 / b,1,1,1,7 / Total,,,,12"), files(fileOpts{Cluster: "v"})).Table.Records
	if got := fmt.Sprint(counts.Count, counts.Cluster); got != "[5 7] [0 1]" {
		t.Error(got)
	}
	joint, err := input.ReadJoint(t.Context(), *streamOf("t.csv", lines("v,w,a / p,1,1 / q,2,0 / q,4,1")), []input.JointVariable{{Name: "a"}}, fileOpts{Cluster: "v", Weight: "w"})
	must(t, err)
	if got := fmt.Sprint(joint.Joint.Rows, joint.Joint.Records.Row, joint.Joint.Design.Clusters, joint.Participants); got != "[{[0] 2/1} {[1] 5/1}] [1 0 1] 2 3" {
		t.Error(got)
	}
}

func TestTheScaleOfAnOutcome(t *testing.T) {
	people := drawCohort(seeded(1), 200)
	scored := func(score func(subject) float64) string {
		return people.csv("z,x,y", func(s subject) string { return fmt.Sprintf("%d,%d,%v", s.z, s.x, score(s)) })
	}
	short := scored(func(s subject) float64 { return float64(2 + s.id%3) })
	wantRefusal(t, short, opts{}, "2 to 4", "--y-range")
	for ends, want := range map[input.Range]string{{Lowest: 1, Highest: 5}: "[1 2 3 4 5]", {Observed: true}: "[2 3 4]", {Highest: 100}: "[0 2 3 4 100]"} {
		if got := mustRead(t, short, opts{YRange: &ends}).Table; fmt.Sprint(got.Y.Levels) != want || got.Records != nil {
			t.Errorf("%v: got %v, want %s", ends, got.Y.Levels, want)
		}
	}
	for _, score := range []func(subject) float64{
		func(s subject) float64 { return float64(s.id % 70) },
		func(s subject) float64 { return float64(s.id%20) / 8 },
		func(s subject) float64 { return math.Sqrt(float64(s.id)) },
	} {
		for _, options := range []opts{{}, files(fileOpts{Weight: "w"})} {
			options.YRange = &input.Range{Highest: 100}
			file := strings.Replace(strings.ReplaceAll(scored(score)+"1,1,NA\n", "\n", ",1\n"), "y,1", "y,w", 1)
			r := mustRead(t, file, options).Table.Records
			got, want := []string{}, []string{"1 1 NaN"}
			for i, value := range r.Measurement.Values {
				got = append(got, fmt.Sprint(r.Z[i], r.X[i], value))
			}
			for _, s := range people {
				want = append(want, fmt.Sprint(s.z, s.x, score(s)))
			}
			slices.Sort(got)
			slices.Sort(want)
			if !slices.Equal(got, want) {
				t.Errorf("got %v\nwant %v", got, want)
			}
		}
	}
	m := mustRead(t, scored(func(s subject) float64 { return float64(s.id) / 2 }), opts{YRange: &input.Range{Observed: true}}).Table.Records.Measurement
	if m.Lowest != 500.5 || m.Highest != 600 {
		t.Errorf("the scale runs from %v to %v", m.Lowest, m.Highest)
	}
}

const followUpRows = "z,x,t,died,CNSR,state,left / 0,0,5,1,0,Dead,2 / 0,0,9,0,2,Alive, / 1,1,8,0,1,Alive,NA / 1,0,3,1,0,Dead,3 / 1,1,,,,,"

func timed(f input.FollowUp) opts {
	f.Time, f.Horizon = "t", 6
	return opts{FollowUp: f}
}

func TestFollowUp(t *testing.T) {
	for _, f := range []input.FollowUp{{Status: "died"}, {Censor: "cnsr"}, {Status: "state==Dead"}, {Censor: "state==Alive"}} {
		d := mustRead(t, lines(followUpRows), timed(f))
		got := d.Table.Records.FollowUp
		if text := fmt.Sprint(got.Time, got.Event, d.Participants, d.Missing); text != "[5 9 8 3 NaN] [true false false true false] 5 1" {
			t.Errorf("%+v: %s", f, text)
		}
	}
	mustRead(t, lines("z,x,t,c / 0,0,7,1 / 1,1,7,2"), timed(input.FollowUp{Censor: "c>0"}))
	atOnce := timed(input.FollowUp{Status: "died", SwitchTime: "left"})
	atOnce.NotNA = []float64{0}
	mustRead(t, lines("z,t,died,left / 0,7,0, / 1,7,0,0"), atOnce)
	r := mustRead(t, lines(followUpRows), timed(input.FollowUp{Status: "died", SwitchTime: "left"})).Table.Records
	if got := fmt.Sprint(r.FollowUp.Switch, r.X); got != "[2 +Inf +Inf 3 +Inf] [0 0 1 1 1]" {
		t.Error(got)
	}
}

func TestBadValuesInADesign(t *testing.T) {
	status, switching := timed(input.FollowUp{Status: "died"}), timed(input.FollowUp{Status: "died", SwitchTime: "left"})
	for _, c := range []struct {
		file    string
		options opts
		words   string
	}{
		{"z,x,y,w / 0,0,0,1 / 1,1,1,-2", files(fileOpts{Weight: "w"}), "line 3|negative weight"},
		{"z,x,y,w / 0,0,0,1 / 1,1,1,", files(fileOpts{Weight: "w"}), "line 3|--where 'w!='"},
		{"z,x,y,v / 0,0,0,a / 1,1,1,NA", files(fileOpts{Cluster: "v"}), "line 3|no cluster"},
		{"z,x,y,v,p / 0,0,0,a,1 / 1,1,1,b,1", files(fileOpts{Cluster: "v"}), "probabilities"},
		{"z,x,y / 0,0,0", opts{X: variable{Column: "x"}, FileOptions: fileOpts{Adjust: []string{"x"}}}, "both --adjust and X"},
		{"z,a,x,y\n" + repeat("%d,%d,0,1\n", 40) + "0,old,0,0", files(fileOpts{Adjust: []string{"a"}}), `line 42|--na a=old`},
		{"z,x,y / 0,0,3 / 1,1,101", opts{YRange: &input.Range{Highest: 100}}, "line 3|--na y=101"},
		{"z,x,y / 0,0,3 / 1,1,<5", opts{YRange: &input.Range{Highest: 100}}, `line 3|"<5"`},
		{followUpRows + " / 1,1,-2,1,,,", status, "line 7|negative time"},
		{followUpRows + " / 1,1,2,2,,,", status, "line 7|neither|--status 'died==VALUE'"},
		{followUpRows + " / 1,1,2,,lost,,", timed(input.FollowUp{Censor: "CNSR"}), "line 7|--censor"},
		{followUpRows + " / 1,1,9999,0,,,", status, "line 7|--na t=9999"},
		{followUpRows + " / 1,1,2,1,,,4", switching, "line 7|after follow-up"},
		{"z,t,died,left / 0,7,0,3 / 1,7,0,0", switching, "--na left=0"},
		{"z,t,died,left / 1,7,0, / 0,7,0,3\n" + strings.Repeat("0,7,1,0\n", 5), switching, "0 for 5 of 6|--na left=0|--not-na 0"},
		{"z,t,died,left / 1,7,0, / 0,7,0,3\n" + strings.Repeat("0,7,1,7\n", 5), switching, "z = 0|leave it blank"},
		{"z,x,t,c / 0,0,7,1 / 1,1,7,2", timed(input.FollowUp{Censor: "c"}), "never 0|--status 'c==VALUE'|--censor 'c>0'"},
		{"z,x,y,w / 0,0,0,0 / 1,1,1,2", files(fileOpts{Weight: "w"}), "0 for everyone in the arm z = 0"},
		{"z,t,died,left / a,7,0,3 / b,7,0,", switching, "--z-levels"},
		{"z,x,t,died / 0,0,7,0 / 1,1,5,0", status, "--horizon"},
	} {
		wantRefusal(t, lines(c.file), c.options, strings.Split(c.words, "|")...)
	}
	for flag, options := range map[string]opts{
		"--time":     {FollowUp: input.FollowUp{Horizon: 1}},
		"--horizon":  {FollowUp: input.FollowUp{Time: "t", Status: "died"}},
		"--censor":   timed(input.FollowUp{}),
		"--y-range":  {YRange: &input.Range{Lowest: 5, Highest: 1}},
		"--subjects": files(fileOpts{Subjects: streamOf("s.csv", "a,b\n1,2\n")}),
	} {
		_, err := read(t, lines(followUpRows), options)
		wantError(t, err, flag)
		if !option.IsMistake(err) {
			t.Errorf("%v is no mistake in the options", err)
		}
	}
}

func TestValueLabels(t *testing.T) {
	labelled := func(x, y []any, ys ...float64) string {
		columns := recordstest.Columns([]string{"z", "x", "y"}, [][]any{{0.0, 0.0, ys[0]}, {0.0, 0.0, ys[1]}, {1.0, 1.0, ys[2]}})
		columns[0].Levels, columns[1].Levels, columns[2].Levels, columns[2].Label = x, x, y, "Vital status"
		return string(recordstest.SPSS{}.Write(columns))
	}
	active, status := []any{0.0, "Active", 1.0, "Placebo"}, []any{0.0, "Alive", 1.0, "Dead", 2.0, "Verschollen"}
	scale := []any{1.0, "poor", 5.0, "excellent"}
	for _, c := range []struct {
		file    string
		options opts
		want    string
	}{
		{labelled(active, status, 0, 0, 1), opts{}, "[Placebo Active] [Placebo Active] [Alive Dead] [] Vital status: 0 1 0 0 0 0 2 0"},
		{labelled(active, status, 0, 0, 1), opts{X: variable{Levels: []string{"0", "placebo"}}}, "[Active Placebo] [Active Placebo] [Alive Dead]"},
		{labelled(active, status, 0, 2, 1), files(fileOpts{NA: []string{"verschollen"}}), "0 1 0 0 0 0 1 0 ?1"},
		{labelled(active, status, 0, 2, 1), where("y!=Verschollen"), "0 1 0 0 0 0 1 0"},
		{labelled(active, status, 0, 0, 1), opts{Y: variable{Column: "y==Alive"}}, "[0 1] [] : 1 0 0 0 0 0 0 2"},
		{labelled(active, status, 0, 2, 1), opts{Y: variable{Column: "y==1"}}, `puts the values "Alive", "Verschollen"`},
		{labelled([]any{0.0, "Treated", 1.0, "Not treated"}, nil, 0, 0, 1), opts{}, "[Not treated Treated] [Not treated Treated]"},
		{labelled([]any{0.0, "Vaccinated", 1.0, "Refused"}, nil, 0, 0, 1), opts{}, "[Refused Vaccinated] [Refused Vaccinated]"},
		{labelled([]any{0.0, "Verum", 1.0, "Vergleich"}, nil, 0, 0, 1), opts{}, "no plain order"},
		{labelled(nil, []any{1.0, "0", 2.0, "1"}, 1, 1, 2), opts{}, "[0 1] [] Vital status: 2 0 0 0 0 0 0 1"},
		{labelled(nil, []any{1.0, "Ja", 2.0, "Nein"}, 1, 1, 2), opts{}, "[Nein Ja]"},
		{labelled(nil, scale, 1, 3, 4), opts{YRange: &input.Range{Lowest: 1, Highest: 5}}, "[poor 2 3 4 excellent] [1/1 2/1 3/1 4/1 5/1]"},
	} {
		d, err := read(t, c.file, c.options)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%v %v %v %v %s: %s", d.Table.Z.Levels, d.Table.X.Levels, d.Table.Y.Levels, d.Table.Y.Points, d.Table.Y.Label, weights(d.Table))
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
	for rows, want := range map[string]string{"00 00 10 11": "[Letter Call] [Abgelehnt Geimpft]", "00 01 11 11": "no plain order", "00 00 01 10 11 11": "no plain order"} {
		var cells [][]any
		for i, row := range strings.Fields(rows) {
			cells = append(cells, []any{float64(row[0] - '0'), float64(row[1] - '0'), float64(i % 2)})
		}
		columns := recordstest.Columns([]string{"z", "x", "y"}, cells)
		columns[0].Levels, columns[1].Levels = []any{0.0, "Letter", 1.0, "Call"}, []any{0.0, "Abgelehnt", 1.0, "Geimpft"}
		d, err := read(t, string(recordstest.SPSS{}.Write(columns)), opts{})
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && fmt.Sprint(d.Table.Z.Levels, d.Table.X.Levels) != want {
			t.Errorf("%s: got %v, %v; want %s", rows, d, err, want)
		}
	}
	x := mustRead(t, labelled(active, nil, 0, 0, 1), opts{}).Table.X
	if level, found := x.Level("0"); !found || x.Levels[level] != "Active" {
		t.Errorf("the code 0 is level %d of %v", level, x.Levels)
	}
}

// Arms whose order is known, however they are coded, settle that of a labelled treatment.
func TestUptakeOrdersALabelledTreatment(t *testing.T) {
	for _, c := range []struct {
		control, active any
		labels          []any
		levels          []string
		want            string
	}{
		{control: 0.0, active: 1.0, want: "[Abgelehnt Geimpft]"},
		{control: "Placebo", active: "Brief", want: "[Abgelehnt Geimpft]"},
		{control: 2.0, active: 1.0, labels: []any{1.0, "Brief", 2.0, "Kontrolle"}, want: "[Abgelehnt Geimpft]"},
		{control: 2.0, active: 1.0, levels: []string{"2", "1"}, want: "[Abgelehnt Geimpft]"},
		{control: 1.0, active: 2.0, want: "no plain order"},
		{control: 1.0, active: 0.0, want: "no plain order"},
	} {
		rows := [][]any{{c.control, 0.0, 0.0}, {c.control, 0.0, 1.0}, {c.control, 1.0, 0.0}, {c.active, 0.0, 1.0}, {c.active, 1.0, 0.0}, {c.active, 1.0, 1.0}}
		columns := recordstest.Columns([]string{"z", "x", "y"}, rows)
		columns[0].Levels, columns[1].Levels = c.labels, []any{0.0, "Abgelehnt", 1.0, "Geimpft"}
		d, err := read(t, string(recordstest.SPSS{}.Write(columns)), opts{Z: variable{Levels: c.levels}})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(d.Table.X.Levels)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestCountsOfAMeasurementBesideCovariates(t *testing.T) {
	rng := seeded(3)
	file := "z,x,y,k,a,b,c,d\n"
	for i := range 200 {
		file += fmt.Sprintf("%d,%d,%.2f,%d,%d,%d,%d,%d\n", i%2, rng.IntN(2), 100*rng.Float64(), 1+i%3, rng.IntN(20), rng.IntN(20), rng.IntN(20), rng.IntN(20))
	}
	options := opts{YRange: &input.Range{Highest: 100}, FileOptions: fileOpts{Count: "k"}}
	if d := mustRead(t, file, options); d.Participants != 399 {
		t.Errorf("%d participants", d.Participants)
	}
	wantRefusal(t, lines("z,x,y,k / 0,0,41.5,90 / 1,0,44.2,30 / 1,1,52.7,60"), options, "means")
}
