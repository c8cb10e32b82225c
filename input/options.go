package input

import (
	"math"
	"math/big"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/ivbounds/ivbounds/option"
)

// Options say how to read a trial. The zero value looks for columns named z, x
// and y, and n or p, or their everyday synonyms.
type Options struct {
	// Z, X and Y are the assignment, the treatment received and the outcome.
	// Z's column may be several, separated by commas, which are crossed.
	Z, X, Y Variable
	// YRange has the ends of the outcome's scale. A short scale of whole numbers
	// gives levels, and any other a measurement.
	YRange *Range
	// YColumns names the columns of a table that has a count for each level of
	// the outcome in one row, lowest level first.
	YColumns []string
	// Events and Total name the columns of a table with a row for each Z and X.
	// With YColumns, those whom Total has beyond their sum lack the outcome.
	Events, Total string
	// FollowUp takes the place of Y for a time to an event.
	FollowUp
	// Strata names the column within whose values Z was randomised. Several,
	// separated by commas, are crossed.
	Strata string
	// Outcomes is the second file of two-sample data, with Z and Y. The main
	// file then holds Z and X.
	Outcomes *Source
	// Prevalence marks case-control data: it is the population's share at the
	// highest level of Y.
	Prevalence *big.Rat

	FileOptions
}

// A Variable says where a variable's values come from and how they are ordered.
type Variable struct {
	// Column is a column's name, or a comparison such as "dose>=80" or
	// "status==Died", which makes a 0/1 variable.
	Column string
	// Levels lists every level, lowest first. Any other value is an error. A
	// labelled Stata or SPSS column takes labels or codes.
	Levels []string
	// Cuts bin a measurement into levels 0, 1, 2, …. A value on a cut goes up.
	Cuts []float64
	// Label describes the variable in reports, in place of any label in its file.
	Label string
}

// A Range has the ends of a scale.
type Range struct {
	Lowest, Highest float64
	// Observed takes the ends from the data instead.
	Observed bool
}

// FollowUp names the columns of a time to an event.
type FollowUp struct {
	// Time is that of the event or of censoring.
	Time string
	// Status is 1 for an event and 0 for censoring, as in R. Censor is 0 for an
	// event and any other number for censoring, as in ADaM. Give one of the two.
	// Either may be a comparison.
	Status, Censor string
	// SwitchTime is when a participant left their arm's treatment, and is blank
	// if they never did. It takes the place of X.
	SwitchTime string
	// Horizon is the time at which the outcome is judged.
	Horizon float64
}

// FileOptions apply to a file whatever its variables.
type FileOptions struct {
	// Count or Probability names the column that weights each row.
	Count, Probability string
	// Participants says that each row is one participant, even if a column
	// looks like a count.
	Participants bool
	// ID names the participant's identifier. USUBJID and SUBJID are found without it.
	ID string
	// Subjects has a row for each randomised participant, and is joined on the
	// identifier. Columns may come from either file.
	Subjects *Source
	// Independent says that the rows are separate, independent people, although a
	// column groups them within arms or some rows look like totals of others.
	Independent bool
	// Cluster names the unit that was randomised or sampled.
	Cluster string
	// Weight names the sampling weights.
	Weight string
	// Adjust names baseline covariates, numeric or not. An item may be several,
	// separated by commas.
	Adjust []string
	// Where keeps only the rows that satisfy every comparison. If the identifier is
	// known, one on a column that varies within participants picks their records,
	// and those left with none stay in without an outcome.
	Where []string
	// NA lists codes for a missing value, beside empty, NA, N/A, NaN and ".". One
	// written as "score=99" applies to that column alone.
	NA []string
	// NotNA lists numbers that are real values, though they look like such codes.
	NotNA []float64
	// Blank says, by column name, what an empty cell means.
	Blank map[string]string
	// DropMissing excludes participants who lack a value.
	DropMissing bool
	// Sheet names the sheet of a workbook.
	Sheet string
	// Encoding names the encoding of text that is not Unicode, such as "windows-1252".
	Encoding string
	// Decimal is the decimal mark, '.' or ','. Zero infers it for each column.
	Decimal byte
	// Checksum asks for each file's SHA-256.
	Checksum bool
}

func (o *Options) check() error {
	for _, check := range []func() error{o.checkOutcome, o.checkFollowUp, o.checkDesign} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (o *Options) checkOutcome() error {
	across := o.Events != "" || o.Total != "" || o.YColumns != nil
	switch {
	case o.YColumns != nil && (len(o.YColumns) < 2 || o.Events != "" || o.Y.Levels != nil):
		return option.Errorf("‹y-columns› needs two or more columns, lowest level first, and takes the place of ‹events› and ‹y-levels›")
	case across && (o.Y.Column != "" || o.Y.Cuts != nil || o.YRange != nil):
		return option.Errorf("‹events›, ‹total› and ‹y-columns› stand for the outcome: leave out ‹y›, ‹y-cuts› and ‹y-range›")
	case across && o.Outcomes == nil && (o.Count+o.Probability+o.ID != "" || o.Participants || o.Subjects != nil):
		return option.Errorf("‹events›, ‹total› and ‹y-columns› give the counts: leave out ‹n›, ‹p›, ‹participants›, ‹id› and ‹subjects›")
	case o.YRange == nil:
	case o.Y.Levels != nil && !hasOperator(o.Y.Column):
		return option.Errorf("give the outcome's scale with either ‹y-range› or ‹y-levels›")
	case !o.YRange.Observed && (!(o.YRange.Lowest < o.YRange.Highest) || math.IsInf(o.YRange.Highest-o.YRange.Lowest, 0)):
		return option.Errorf("‹y-range› needs two finite ends, lowest first, such as 0,100")
	}
	return nil
}

func (o *Options) checkFollowUp() error {
	switch {
	case o.Time == "" && o.FollowUp != FollowUp{}:
		return option.Errorf("‹status›, ‹censor›, ‹horizon› and ‹switch-time› need ‹time›, the column of times to the event or to censoring")
	case o.Time == "":
	case o.Y.Column+o.Events+o.Total != "" || o.Y.Cuts != nil || o.YRange != nil || o.YColumns != nil:
		return option.Errorf("‹time› takes the place of the outcome: leave out ‹y›, ‹y-cuts›, ‹y-range›, ‹y-columns› and ‹events›")
	case o.Y.Levels != nil && !hasOperator(o.Status+o.Censor):
		return option.Errorf("a time to an event has no levels: leave out ‹y-levels›")
	case (o.Status == "") == (o.Censor == ""):
		return option.Errorf("‹time› needs one of ‹status›, in which 1 is an event, and ‹censor›, in which 0 is")
	case !(o.Horizon > 0) || math.IsInf(o.Horizon, 0):
		return option.Errorf("‹time› needs a ‹horizon› above zero: the time at which the outcome is judged")
	case o.SwitchTime != "" && (o.X.Column != "" || o.X.Levels != nil || o.X.Cuts != nil):
		return option.Errorf("‹switch-time› takes the place of the treatment: leave out ‹x›, ‹x-levels› and ‹x-cuts›")
	}
	return nil
}

func (o *Options) checkDesign() error {
	switch {
	case o.Outcomes != nil && (o.hasUnits() || o.Time != "" || o.Subjects != nil):
		return option.Errorf("‹outcomes› is a second sample of other people, and cannot be used with ‹cluster›, ‹weight›, ‹adjust›, ‹time› or ‹subjects›")
	case o.Prevalence == nil:
	case o.Prevalence.Sign() <= 0 || o.Prevalence.Cmp(big.NewRat(1, 1)) >= 0:
		return option.Errorf("‹prevalence› must lie strictly between 0 and 1, such as 0.065 for 6.5%%")
	case o.Outcomes != nil:
		return option.Errorf("‹prevalence› cannot be used with ‹outcomes›: reweighting needs X and Y from the same participants")
	case o.Time != "" || o.Weight != "":
		return option.Errorf("‹prevalence› cannot be used with ‹time› or ‹weight›: fold the sampling of cases into the weights")
	}
	return nil
}

// hasUnits reports whether the participants have clusters, weights or covariates.
func (o *FileOptions) hasUnits() bool { return o.Cluster != "" || o.Weight != "" || len(o.Adjust) > 0 }

func (o *FileOptions) check() error {
	switch {
	case o.Count != "" && o.Probability != "", o.Participants && o.Count+o.Probability != "":
		return option.Errorf("give only one of ‹n›, ‹p› and ‹participants›")
	case o.Count+o.Probability != "" && (o.ID != "" || o.Subjects != nil):
		return option.Errorf("‹id› and ‹subjects› are for rows of participants: leave out ‹n› and ‹p›")
	case slices.Contains(o.Adjust, ""):
		return option.Errorf("‹adjust› is empty: name the covariates' columns, or leave it out")
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return option.Errorf("‹decimal› must be a point or a comma")
	}
	return nil
}

func (o *FileOptions) encoding() (encoding.Encoding, error) {
	if o.Encoding == "" {
		return nil, nil
	}
	e, err := htmlindex.Get(o.Encoding)
	if err != nil {
		return nil, option.Errorf("‹encoding› %q is not known: try windows-1252, latin1, macintosh, shift_jis, gbk or utf-16le", o.Encoding)
	}
	return e, nil
}
