// Package input reads a trial's files into tables, and accounts for every row.
//
// It reads delimited text, Excel workbooks, Parquet, SAS, Stata and SPSS files,
// any of them gzipped. A row may be a participant, a count, a probability, or
// counts of each outcome. Rows are tallied as they stream past, so memory depends
// on the size of the table and not of the file, unless the analysis needs each
// participant's cluster, weight, covariates, measurement or time.
//
// Where a file could be read in two ways, the package returns an error and does
// not guess. Messages name the fields of [Options] as package option describes.
package input

import (
	"context"

	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// Data is a table with the account of how it was read.
type Data struct {
	Table *table.Table `json:"-"`
	table.Account
}

// Read reads one trial.
func Read(ctx context.Context, source Source, options Options) (*Data, error) {
	t, err := readTrial(ctx, source, "", options)
	if err != nil {
		return nil, err
	}
	return t.data(0)
}

// Groups holds a trial for each value of a column, in order of first
// appearance. All have the same levels.
type Groups struct {
	// Account covers the whole file.
	table.Account
	trial *trial
}

// ReadGroups reads a separate trial for each value of the column by, or each
// combination of several that are separated by commas. It fails only for
// faults of the whole file; [Groups.Data] reports those of one group.
func ReadGroups(ctx context.Context, source Source, by string, options Options) (*Groups, error) {
	if by == "" {
		return nil, option.Errorf("‹by› needs a column's name")
	}
	t, err := readTrial(ctx, source, by, options)
	if err != nil {
		return nil, err
	}
	return &Groups{Account: t.account(t.groups...), trial: t}, nil
}

// Len is the number of groups.
func (g *Groups) Len() int { return len(g.trial.groups) }

// Label is the value that defines group i.
func (g *Groups) Label(i int) string { return g.trial.grouping.labels[i] }

// Data builds the table of group i, or says what is wrong with that group. It
// may be called from many goroutines. The account's counts of participants are
// the group's own, while its Files describe the whole file.
func (g *Groups) Data(i int) (*Data, error) { return g.trial.data(i) }
