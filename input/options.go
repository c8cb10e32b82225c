package input

import (
	"math/big"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/ivbounds/ivbounds/option"
)

// Options say how to read a trial. The zero value looks for columns named z, x
// and y, and n or p, or their everyday synonyms.
type Options struct {
	// Z, X and Y are the assignment, the treatment received and the outcome.
	Z, X, Y Variable
	// Events and Total name the columns of a table with a row for each Z and X.
	Events, Total string
	// Strata names the column within whose values Z was randomised.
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
	// Levels lists every level, lowest first. Any other value is an error.
	Levels []string
	// Cuts bin a measurement into levels 0, 1, 2, …. A value on a cut goes up.
	Cuts []float64
}

// FileOptions apply to a file whatever its variables.
type FileOptions struct {
	// Count or Probability names the column that weights each row.
	Count, Probability string
	// Participants says that each row is one participant, even if a column
	// looks like a count.
	Participants bool
	// Where keeps only the rows that satisfy every comparison.
	Where []string
	// NA lists codes for a missing value, beside empty, NA, N/A, NaN and ".".
	NA []string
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
	events := o.Events != "" || o.Total != ""
	switch {
	case events && (o.Y.Column != "" || o.Y.Cuts != nil):
		return option.Errorf("‹events› and ‹total› stand for the outcome: leave out ‹y› and ‹y-cuts›")
	case events && o.Outcomes == nil && (o.Count != "" || o.Probability != "" || o.Participants):
		return option.Errorf("‹events› and ‹total› give the counts: leave out ‹n›, ‹p› and ‹participants›")
	case o.Prevalence == nil:
	case o.Prevalence.Sign() <= 0 || o.Prevalence.Cmp(big.NewRat(1, 1)) >= 0:
		return option.Errorf("‹prevalence› must lie strictly between 0 and 1, such as 0.065 for 6.5%%")
	case o.Outcomes != nil:
		return option.Errorf("‹prevalence› cannot be used with ‹outcomes›: reweighting needs X and Y from the same participants")
	}
	return nil
}

func (o *FileOptions) check() error {
	switch {
	case o.Count != "" && o.Probability != "", o.Participants && o.Count+o.Probability != "":
		return option.Errorf("give only one of ‹n›, ‹p› and ‹participants›")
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
