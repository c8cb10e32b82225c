package report

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

// A tally describes an arm, or those in it with one treatment, over all strata and
// as sampled: before any reweighting.
type tally struct {
	people, missing float64
	outcomes        []float64 // by level, for a categorical outcome
	mean, sd        *float64
	followUp        table.FollowUpCounts
}

// An armTally has a part for each treatment, and a last for those whose treatment is missing.
type armTally struct {
	tally
	parts []tally
}

func (t trial) tallies() []armTally {
	arms := make([]armTally, len(t.z.Levels))
	for z := range arms {
		arms[z].parts = make([]tally, len(t.x.Levels)+1)
	}
	part := func(z, x int) *tally {
		if x == table.Missing {
			x = len(t.x.Levels)
		}
		return &arms[z].parts[x]
	}
	if t.table.Scale != nil {
		for _, s := range t.Outcomes {
			z, x := t.place(s)
			arms[z].addSummary(s)
			part(z, x).addSummary(s)
		}
		for z := 0; z < len(arms) && !t.timed(); z++ {
			arms[z].mean, arms[z].sd = t.table.ArmMeanAndSD(z)
		}
		return arms
	}
	for c := range t.table.Cells() {
		people := float64(t.table.Count(c))
		if !t.table.HasCounts() {
			people = lp.Float(t.table.Weight(c))
		}
		arms[c.Z].addCell(c, people, len(t.y.Levels))
		if c.X != table.Unmeasured {
			part(c.Z, c.X).addCell(c, people, len(t.y.Levels))
		}
	}
	return arms
}

func (t trial) place(s table.OutcomeSummary) (z, x int) {
	z, _ = t.z.Level(s.Z)
	if s.X == nil {
		return z, table.Missing
	}
	x, _ = t.x.Level(*s.X)
	return z, x
}

func (s *tally) addCell(c table.Cell, people float64, levels int) {
	if c.X != table.Unmeasured {
		s.people += people
	}
	if c.Y == table.Missing {
		s.missing += people
	}
	if c.Y >= 0 && people > 0 {
		if s.outcomes == nil {
			s.outcomes = make([]float64, levels)
		}
		s.outcomes[c.Y] += people
	}
}

func (s *tally) addSummary(o table.OutcomeSummary) {
	s.people, s.missing, s.mean, s.sd = s.people+float64(o.Participants), s.missing+float64(o.Missing), o.Mean, o.SD
	if f := o.FollowUp; f != nil {
		s.followUp.Events += f.Events
		s.followUp.Switched += f.Switched
		s.followUp.Censored += f.Censored
		s.followUp.EventFree += f.EventFree
	}
}

// fraction writes n/N (%), or for probabilities the percentage alone.
func (t trial) fraction(n, of float64) page.Text {
	switch {
	case of == 0:
		return page.Estimate(math.NaN())
	case !t.table.HasCounts():
		return page.Share(n / of)
	}
	return page.Figures{Text: page.Textf("%v/%v (%s)", page.Count(n), page.Count(of), page.Share(n/of).Show(page.DefaultDigits))}
}

// A tallyColumn is one column of the table of participants.
type tallyColumn struct {
	heading string
	cell    func(tally) page.Text
}

func (t trial) outcomeColumns(full bool) []tallyColumn {
	switch {
	case t.timed():
		return t.followUpColumns()
	case t.table.Scale != nil:
		return []tallyColumn{{t.y.name() + ", mean (SD)", func(s tally) page.Text {
			orNone := func(value *float64) page.Number { return page.Estimate(*cmp.Or(value, new(math.NaN()))) }
			return page.Figures{Text: page.Textf("%v (%v)", orNone(s.mean), orNone(s.sd))}
		}}}
	case t.binary():
		return []tallyColumn{{t.y.is(t.y.last()), func(s tally) page.Text {
			if s.outcomes == nil {
				return t.fraction(0, 0)
			}
			return t.fraction(s.outcomes[1], floats.Sum(s.outcomes))
		}}}
	}
	return t.ordinalColumns(full)
}

// ordinalColumns has the mean, after each level's count if there is room.
func (t trial) ordinalColumns(full bool) (columns []tallyColumn) {
	const briefLevels, fullLevels = 7, 12
	scores := make([]float64, len(t.y.Levels))
	for y, score := range t.y.Scores() {
		scores[y] = lp.Float(score)
		if len(scores) > fullLevels || len(scores) > briefLevels && !full {
			continue
		}
		columns = append(columns, tallyColumn{t.y.short(t.y.Levels[y]), func(s tally) page.Text {
			switch {
			case s.outcomes == nil:
				return t.fraction(0, 0)
			case t.table.HasCounts():
				return page.Count(s.outcomes[y])
			}
			return t.fraction(s.outcomes[y], floats.Sum(s.outcomes))
		}})
	}
	return append(columns, tallyColumn{"Mean " + t.y.name(), func(s tally) page.Text {
		if s.outcomes == nil {
			return t.fraction(0, 0)
		}
		return page.Estimate(stat.Mean(scores, s.outcomes))
	}})
}

// participants shows each arm and, if there is room, what was taken in it.
func (t trial) participants(full bool) page.Block {
	room := 15
	if full {
		room = 120
	}
	if len(t.z.Levels) > room {
		return page.Paragraphf("%s The %d arms are too many to show; the JSON describes each.", t.source(), len(t.z.Levels))
	}
	arms := t.tallies()
	shown := t.participantsTable(arms, full, !t.switching())
	if len(shown.Rows) > room {
		shown = t.participantsTable(arms, full, false)
	}
	shown.Caption, shown.Footnotes = t.size(), footnotes(t.tallyLegend(), t.files())
	return shown
}

func (t trial) participantsTable(arms []armTally, full, byTreatment bool) page.Table {
	columns := t.outcomeColumns(full)
	shown := page.Table{Columns: []string{t.z.name(), "", "Participants", ""}}
	if byTreatment {
		shown.Columns[1] = t.x.name()
	}
	if !t.table.HasCounts() {
		shown.Columns[2] = "Share of the arm"
	}
	for _, c := range columns {
		shown.Columns = append(shown.Columns, c.heading)
	}
	add := func(arm, treatment string, size page.Text, s tally) {
		row := []any{arm, treatment, size, page.Count(s.missing)}
		if s.missing > 0 {
			shown.Columns[3] = "Outcome missing"
		}
		for _, c := range columns {
			row = append(row, c.cell(s))
		}
		shown.Add(row...)
	}
	for z, arm := range arms {
		var size page.Text
		if t.table.HasCounts() {
			size = page.Count(arm.people)
		}
		add(t.z.level(t.z.Levels[z]), "All", size, arm.tally)
		for x, part := range arm.parts {
			if byTreatment && part.people > 0 {
				add("", t.partName(x), t.fraction(part.people, arm.people), part)
			}
		}
	}
	return withoutBlankColumns(shown)
}

// partName is the treatment of one of an [armTally]'s parts.
func (t trial) partName(x int) string {
	if x == len(t.x.Levels) {
		return "missing"
	}
	return t.x.level(t.x.Levels[x])
}

// tallyLegend says how the table of participants differs from what is analysed.
func (t trial) tallyLegend() string {
	switch {
	case t.table.Weighted() && t.table.Scale != nil && !t.timed():
		return "Counts are not weighted; means are."
	case t.table.Weighted(), t.table.Prevalence() != nil:
		return "These figures are as sampled, and not weighted."
	case t.table.TwoSample():
		return "The participants are those of the treatment's sample, and the outcomes those of the other."
	}
	return ""
}

// source says who was analysed, and where the data came from.
func (t trial) source() string { return sentences(t.size()+".", t.files()) }

// size counts the participants, and the units that they came in.
func (t trial) size() string {
	size := "Probabilities"
	if t.table.HasCounts() {
		size = counted(int(t.Data.Participants), "participant")
	}
	var within []string
	if t.table.TwoSample() {
		within = append(within, "two samples")
	}
	if t.table.Cluster != "" {
		within = append(within, fmt.Sprintf("%s (%s)", counted(t.table.Clusters, "cluster"), t.table.Cluster))
	}
	if t.Data.Strata != nil {
		within = append(within, fmt.Sprintf("%d strata (%s)", len(t.Data.Strata.Levels), t.strataName()))
	}
	if within != nil {
		size += " in " + andList(within)
	}
	if t.Data.Missing > 0 {
		size += fmt.Sprintf(", %d with the treatment or outcome missing", t.Data.Missing)
	}
	if t.Data.Excluded > 0 {
		size += fmt.Sprintf(", and %d more excluded", t.Data.Excluded)
	}
	return size
}

func (w trialWords) strataName() string { return variable{Variable: w.table.Strata}.name() }

func (w trialWords) files() string { return filesWords(w.account.Files) }

func filesWords(files []table.File) string {
	if len(files) == 0 {
		return ""
	}
	described := make([]string, len(files))
	for i, file := range files {
		described[i] = file.String() + "."
	}
	return "From " + strings.Join(described, " And from ")
}

func (t trial) uptakeFigure() page.Block {
	const mostArms, mostTreatments = 30, 10
	if shape := t.table.Shape(); shape.Arms > mostArms || shape.Treatments > mostTreatments || t.switching() {
		return nil
	}
	arms, parts := t.tallies(), len(t.x.Levels)
	for _, arm := range arms {
		if arm.parts[len(t.x.Levels)].people > 0 {
			parts = len(arm.parts)
		}
	}
	bars := chart.Bars{Axis: "Share of the arm"}
	for _, label := range t.x.Levels {
		bars.Parts = append(bars.Parts, t.x.short(label))
	}
	bars.Parts = append(bars.Parts, "missing")[:parts]
	for z, arm := range arms {
		bar := chart.Bar{Label: t.z.short(t.z.Levels[z])}
		for _, part := range arm.parts[:parts] {
			bar.Values = append(bar.Values, part.people)
		}
		bars.Rows = append(bars.Rows, bar)
	}
	return page.Figure{Caption: fmt.Sprintf("Treatment received (%s) in each arm (%s), as sampled", t.x.name(), t.z.name()), Chart: bars}
}
