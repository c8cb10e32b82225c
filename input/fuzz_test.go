package input_test

import (
	"bytes"
	"testing"

	"github.com/ivbounds/ivbounds/input"
)

// checkAnyFile requires an error or a table whose account adds up.
func checkAnyFile(t *testing.T, content []byte, options input.Options) {
	if d, err := read(t, string(content), options); err == nil {
		rows := d.Files[0].Rows
		if rows.Read != rows.Analysed+rows.Filtered+rows.Excluded || d.Participants != d.Table.Participants() {
			t.Errorf("%+v does not add up to %d participants", d.Account, d.Table.Participants())
		}
		if shape := d.Table.Shape(); min(shape.Arms, shape.Treatments, shape.Outcomes) < 2 {
			t.Errorf("the shape is %v", shape)
		}
	}
	if groups, err := input.ReadGroups(t.Context(), input.Stream("f", bytes.NewReader(content)), "g", options); err == nil {
		for i := range groups.Len() {
			if d, err := groups.Data(i); err == nil && d.Participants != d.Table.Participants() {
				t.Errorf("group %d has %d participants, not %d", i, d.Table.Participants(), d.Participants)
			}
		}
	}
	_, _ = input.ReadJoint(t.Context(), input.Stream("f", bytes.NewReader(content)), []input.JointVariable{{Name: "z"}, {Name: "y", Size: 2}}, options.FileOptions)
}

func FuzzText(f *testing.F) {
	choices := []input.Options{{}, {Strata: "g"}, byDose, where("g!=a", "z>=0"), {Y: variable{Cuts: []float64{1}}, FileOptions: fileOpts{DropMissing: true}},
		{YRange: &input.Range{Observed: true}, Strata: "g,x"}, {YColumns: []string{"events", "total"}}, {Z: variable{Column: "z,g"}},
		files(fileOpts{Cluster: "g", Weight: "dose", Adjust: []string{"USUBJID"}}), files(fileOpts{ID: "g", Where: []string{"y==1"}}),
		{FollowUp: input.FollowUp{Time: "x", Status: "y", SwitchTime: "g", Horizon: 1}},
	}
	for _, seed := range []string{
		"z,x,y,n / " + lipidRows + " / Total,,,337",
		"\ufeffTitle;;\r\ng;z;dose;y\r\na;0;79,5;1\r\nb;1;1.080,5;NA",
		`"g" "z" "x" "y" / "1" "a \"b\"" 0 1 TRUE / "2" "c" 1 0 FALSE`,
		"g,z,x,y,p, / a,0,0,0,50% / a,1,1,1,1/2 / a,Total,,,1",
		"|g|z|x|events|total| / |---|---|---|---|---| / |a|0|0|1|2| / |a|1|1|3|4| / |All|1|1|3|4|",
		"USUBJID\tg\tz\tx\ty / 1\ta\t0\t\t1 / 2\ta\t1\t1\t0 / Note: none",
	} {
		for choice := range choices {
			f.Add([]byte(lines(seed)), uint8(choice))
		}
	}
	f.Fuzz(func(t *testing.T, content []byte, choice uint8) {
		checkAnyFile(t, content, choices[int(choice)%len(choices)])
	})
}

func FuzzTransport(f *testing.F) {
	people, _ := drawTrial(f, 6)
	f.Add(transportFile(personColumns, cells(people)))
	f.Fuzz(func(t *testing.T, content []byte) { checkAnyFile(t, content, byDose) })
}
