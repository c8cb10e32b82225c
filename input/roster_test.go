package input_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/input"
)

func dropsOut(s subject) bool { return s.id%5 == 0 }

// visitFile has two visits for each participant, but only the first for those who drop out.
func visitFile(people cohort, id string) string {
	return people.csv(id+",visit,sex,z,x,y", func(s subject) string {
		first := fmt.Sprintf("%d,1,%d,%d,%d,0\n", s.id, s.id%2, s.z, s.x)
		if dropsOut(s) {
			return first
		}
		return first + fmt.Sprintf("%d,2,%d,%s", s.id, s.id%2, s.zxy())
	})
}

func TestAFilterOnRecordsLosesNobody(t *testing.T) {
	people := drawCohort(seeded(1), 3000)
	file := visitFile(people, "nr")
	options := files(fileOpts{ID: "nr", Where: []string{"visit==2", "sex==1"}})
	want := slices.DeleteFunc(people.lacking(dropsOut), func(s subject) bool { return s.id%2 == 0 })
	for _, source := range []input.Source{onDisk(t, file), *streamOf("t.csv", file)} {
		d, err := input.Read(t.Context(), source, options)
		must(t, err)
		rows := d.Files[0].Rows
		if weights(d.Table) != want.cells() || d.Missing != 300 || rows.Analysed != 1200 || rows.Filtered != 4200 || !d.Notes.Has("no-record") {
			t.Errorf("got %s, want %s; %+v", weights(d.Table), want.cells(), d.Account)
		}
	}
	options.DropMissing = true
	if d := mustRead(t, file, options); d.Participants != 1200 || d.Excluded != 300 {
		t.Errorf("%+v", d.Account)
	}
	wantCells(t, visitFile(people, "USUBJID"), where("visit==2"), people.lacking(dropsOut))
	wantRefusal(t, file, where("visit==2"), "600 of them", "--id nr")
	mustRead(t, file, where("visit==1"))

	clustered := files(fileOpts{Cluster: "nr", Where: []string{"visit==2"}})
	wantRefusal(t, file, clustered, "600 of them", "--id nr")
	clustered.ID = "nr"
	wantCells(t, file, clustered, people.lacking(dropsOut))
}

func TestWhatIsKnownOfSomeoneWithNoRecord(t *testing.T) {
	options := files(fileOpts{ID: "id", Where: []string{"v==2"}, Blank: map[string]string{"y": "0"}})
	for rows, want := range map[string]string{
		"a,1,0,0,1 / a,2,0,0, / b,1,1,1,0 / b,2,1,1,1 / c,1,1,1,1":  "1 0 0 0 0 0 0 1 ?1", // a blank is 0, but no record is not
		"a,1,0,0,1 / a,2,0,0,0 / b,1,1,0,0 / b,2,1,1,1 / c,1,1,1,1": "1 0 0 0 0 0 0 1 ?1", // X varies, so it is missing too
		"a,2,0,0,0 / b,2,1,1,1 / c,0,,1,1 / c,1,1,1,1":              "1 0 0 0 0 0 0 1 ?1", // the arm is in one record
	} {
		if got := weights(mustRead(t, lines("id,v,z,x,y / "+rows), options).Table); got != want {
			t.Errorf("%s: got %s, want %s", rows, got, want)
		}
	}
	wantRefusal(t, lines("id,v,z,x,y / a,1,1,1,1 / a,2,0,0,0 / b,2,1,1,1 / c,1,1,1,1"), options, "line 3", "another arm")
}

func TestImputedRecords(t *testing.T) {
	const file = "USUBJID,DTYPE,z,x,y / a,,0,0,0 / b,,1,1,1 / c,LOCF,1,1,1"
	if d := mustRead(t, lines(file), opts{}); d.Files[0].Rows.Imputed != 1 || !d.Notes.Has("imputed") {
		t.Errorf("%+v", d.Account)
	}
	if d := mustRead(t, lines(file), where("DTYPE==")); d.Participants != 3 || d.Missing != 1 || d.Files[0].Rows.Imputed != 0 {
		t.Errorf("%+v", d.Account)
	}
}

func TestEachVisitHasEveryone(t *testing.T) {
	people := drawCohort(seeded(2), 200)
	source := onDisk(t, visitFile(people, "nr"))
	groups, err := input.ReadGroups(t.Context(), source, "visit,sex", files(fileOpts{ID: "nr"}))
	must(t, err)
	for i := range groups.Len() {
		d, err := groups.Data(i)
		must(t, err)
		missing := map[byte]int64{'2': 20}[groups.Label(i)[0]]
		if groups.Len() != 4 || d.Participants != 100 || d.Missing != missing {
			t.Errorf("%s: %+v", groups.Label(i), d.Account)
		}
	}
	_, err = input.ReadGroups(t.Context(), source, "visit", opts{})
	wantError(t, err, "--id nr")
}

func TestSubjects(t *testing.T) {
	people := drawCohort(seeded(3), 200)
	absent := func(s subject) bool { return s.id%11 == 0 }
	outcomes := people.csv("id,visit,z,y", func(s subject) string {
		switch {
		case absent(s):
			return ""
		case dropsOut(s):
			return fmt.Sprintf("%d.0,1,%d,0", s.id, s.z)
		}
		return fmt.Sprintf("%d.0,1,%d,0\n%[1]d.0,2,%[2]d,%d", s.id, s.z, s.y)
	})
	listed := people.csv("ID;sex;z;x", func(s subject) string { return fmt.Sprintf("%d;%d;%d;%d", s.id, s.id%2, s.z, s.x) })
	with := func(subjects string, where ...string) opts {
		return files(fileOpts{ID: "id", Subjects: streamOf("s.csv", subjects), Where: where})
	}
	want := people.lacking(dropsOut).lacking(absent)
	wantCells(t, outcomes, with(listed, "visit==2"), want)
	d := wantCells(t, outcomes, with(listed, "visit==2", "sex==0"), slices.DeleteFunc(want, func(s subject) bool { return s.id%2 == 1 }))
	if got := d.Files[1].String(); got != "s.csv: Z = z, X = x, where sex==0; 200 rows: 100 analysed, 100 filtered out" {
		t.Error(got)
	}
	for subjects, words := range map[string][]string{
		"id,z,x / a,0,0":                 {"t.csv, line 3", `"b" is not in s.csv`},
		"id,z,x / a,0,0 / b,1,1 / a,0,0": {"s.csv, line 4", "appeared before"},
		"id,z,x / a,0,0 / b,0,1":         {"t.csv, line 3", `"z"`, "s.csv has"},
		"id,z,x / a,0,0 / b,1,#REF!":     {"s.csv, line 3", "#REF!"},
		"id,z,x / a,0,0 / ,1,1":          {"s.csv, line 3", "blank"},
		"nr,z,x / a,0,0":                 {"s.csv", "--id"},
	} {
		wantRefusal(t, lines("id,z,y / a,0,0 / b,1,1"), with(lines(subjects)), words...)
	}
}

func TestVisitsMayBeClustered(t *testing.T) {
	file := visitFile(drawCohort(seeded(4), 100), "USUBJID")
	if d := mustRead(t, file, files(fileOpts{Cluster: "USUBJID"})); d.Participants != 180 || d.Table.Clusters != 100 {
		t.Errorf("%d rows in %d clusters", d.Participants, d.Table.Clusters)
	}
}
