package table

import (
	"fmt"
	"strconv"
	"strings"
)

// An Account says how data were read and where everyone went.
type Account struct {
	// Participants counts those analysed. It is 0 for probabilities, as are the next two.
	Participants int64 `json:"participants"`
	// Excluded counts those left out for a missing Z, or because incomplete records were to be dropped.
	Excluded int64 `json:"excluded"`
	// Missing counts those analysed who lack a value.
	Missing int64 `json:"missing"`
	// Files has two entries for two-sample data or a file of subjects, and none for typed counts.
	Files []File `json:"files,omitempty"`
	// Notes are what a reader of the results should know about the reading.
	Notes Notes `json:"-"`
}

// Column finds the column that played a role.
func (a *Account) Column(role Role) (Column, bool) {
	for _, f := range a.Files {
		for _, c := range f.Columns {
			if c.Role == role {
				return c, true
			}
		}
	}
	return Column{}, false
}

// A File describes the reading of one file.
type File struct {
	Name string `json:"name"`
	// Format is text, xlsx, parquet, xpt, dta, sav or sas7bdat.
	Format string `json:"format"`
	Sheet  string `json:"sheet,omitempty"`
	// SHA256 is of the file as stored, if it was asked for.
	SHA256  string   `json:"sha256,omitempty"`
	Layout  Layout   `json:"layout"`
	Columns []Column `json:"columns"`
	// Where lists the filters that applied.
	Where []string `json:"where,omitempty"`
	Rows  Rows     `json:"rows"`
}

// String names the file and its columns, and says where its rows went.
func (f File) String() string {
	name := f.Name
	if f.Sheet != "" {
		name += ", sheet " + f.Sheet
	}
	columns := make([]string, len(f.Columns))
	for i, c := range f.Columns {
		columns[i] = c.String()
	}
	text := name + ": " + strings.Join(columns, ", ")
	if len(f.Where) > 0 {
		text += ", where " + strings.Join(f.Where, " and ")
	}
	return fmt.Sprintf("%s; %v", text, f.Rows)
}

// A Layout is what one row of a file stands for.
type Layout string

// The layouts.
const (
	ParticipantRows Layout = "participants"
	CountRows       Layout = "counts"
	ProbabilityRows Layout = "probabilities"
	// EventRows have a count for each level of the outcome, or events and their total.
	EventRows Layout = "events"
)

// A Role is the part that a column plays. In a joint table it is the variable's name.
type Role string

// The roles in a trial.
const (
	RoleZ           Role = "Z"
	RoleX           Role = "X"
	RoleY           Role = "Y"
	RoleCount       Role = "count"
	RoleProbability Role = "probability"
	RoleEvents      Role = "events"
	RoleTotal       Role = "total"
	RoleStrata      Role = "strata"
	RoleGroup       Role = "group"
	RoleID          Role = "id"
	RoleCluster     Role = "cluster"
	RoleWeight      Role = "weight"
	RoleCovariate   Role = "covariate"
	RoleTime        Role = "time"
	RoleStatus      Role = "status"
	RoleCensor      Role = "censor"
	RoleSwitch      Role = "switch"
)

// A Column says how one column was used.
type Column struct {
	Role Role `json:"role"`
	// Name is as in the file's header.
	Name string `json:"name"`
	// Rule is the comparison that level 1 satisfies, such as "dose>=80".
	Rule string `json:"rule,omitempty"`
	// Cuts are the values at which a measurement was binned.
	Cuts []float64 `json:"cuts,omitempty"`
}

// Definition is the column's name, with its comparison or its cuts.
func (c Column) Definition() string {
	switch {
	case c.Rule != "":
		return c.Rule
	case len(c.Cuts) > 0:
		cuts := make([]string, len(c.Cuts))
		for i, cut := range c.Cuts {
			cuts[i] = strconv.FormatFloat(cut, 'f', -1, 64)
		}
		return fmt.Sprintf("%s cut at %s", c.Name, strings.Join(cuts, ", "))
	}
	return c.Name
}

// String gives the role and the definition, such as "X = dose>=80".
func (c Column) String() string { return fmt.Sprintf("%s = %s", c.Role, c.Definition()) }

// Rows says where the rows of data went. Analysed, Filtered, Excluded and Failed add up to Read.
type Rows struct {
	Read     int64 `json:"read"`
	Analysed int64 `json:"analysed"`
	// Imputed counts the analysed rows that ADaM's DTYPE marks as derived, not observed.
	Imputed int64 `json:"imputed,omitempty"`
	// Filtered rows did not satisfy the filters.
	Filtered int64 `json:"filtered"`
	// Excluded rows lack Z, or were dropped for lack of another value.
	Excluded int64 `json:"excluded"`
	// Failed rows belong to a group that has a bad value.
	Failed int64 `json:"failed,omitempty"`
	// Skipped counts the titles, totals, footnotes and repeated headers. They
	// are not data, and not part of Read.
	Skipped int64 `json:"skipped,omitempty"`
}

// String says the same in words.
func (r Rows) String() string {
	text := fmt.Sprintf("%d rows", r.Read)
	if r.Read == 1 {
		text = "1 row"
	}
	if r.Analysed == r.Read {
		text += ", all analysed"
	} else {
		text += fmt.Sprintf(": %d analysed", r.Analysed)
	}
	for _, part := range []struct {
		n      int64
		format string
	}{
		{r.Imputed, " (%d of them imputed)"},
		{r.Filtered, ", %d filtered out"},
		{r.Excluded, ", %d excluded"},
		{r.Failed, ", %d in groups with a bad value"},
		{r.Skipped, " (and %d of titles, totals or notes)"},
	} {
		if part.n > 0 {
			text += fmt.Sprintf(part.format, part.n)
		}
	}
	return text
}
