package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ivbounds/ivbounds/input"
	"github.com/ivbounds/ivbounds/table"
)

// fileFlags are the flags that apply to any file of data.
type fileFlags struct {
	options          input.FileOptions
	blanks           []string
	missing, decimal string
}

func (f *fileFlags) add(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	flags.StringVar(&o.Count, "n", "", "`column` of counts (default n, count or freq; with none, a row is a participant)")
	flags.StringVar(&o.Probability, "p", "", "`column` of probabilities (default p, prob or probability)")
	flags.BoolVar(&o.Participants, "participants", false, "read each row as one participant, even if a column looks like a count")
	flags.StringArrayVar(&o.Where, "where", nil, "keep rows that satisfy a `comparison`, such as 'AVISIT==Week 24' (repeatable)")
	flags.StringSliceVar(&o.NA, "na", nil, "further `codes` for a missing value, beside empty, NA, N/A, NaN and .")
	flags.StringArrayVar(&f.blanks, "blank", nil, "what an empty cell means, as `column=value` (repeatable)")
	flags.StringVar(&o.Sheet, "sheet", "", "`name` of the workbook's sheet")
	flags.StringVar(&o.Encoding, "encoding", "", "`name` of the text encoding if it is not Unicode, such as windows-1252")
	f.missing, f.decimal = "bound", "auto"
	addChoiceFlag(cmd, &f.missing, "missing", "keep participants with missing values and assume nothing, or drop them", "bound", "drop")
	addChoiceFlag(cmd, &f.decimal, "decimal", "decimal mark", "auto", "point", "comma")
}

func (f *fileFlags) resolve() (input.FileOptions, error) {
	o := f.options
	o.DropMissing = f.missing == "drop"
	o.Decimal = map[string]byte{"point": '.', "comma": ','}[f.decimal]
	o.Blank = make(map[string]string)
	for _, text := range f.blanks {
		column, value, _ := strings.Cut(text, "=")
		if column, value = strings.TrimSpace(column), strings.TrimSpace(value); column == "" || value == "" {
			return o, usagef("--blank %q must be a column and what its blanks mean, such as DTHFL=N", text)
		}
		o.Blank[column] = value
	}
	return o, nil
}

// dataFlags load a trial from FILE, standard input or --counts.
type dataFlags struct {
	cmd *cobra.Command
	fileFlags
	trial                                   input.Options
	cuts                                    [3][]string
	counts, shape, by, outcomes, prevalence string
	// fileOnly names the flags that mean nothing beside --counts.
	fileOnly []string
}

// addDataFlags lets a command take a trial as its one argument.
func addDataFlags(cmd *cobra.Command) *dataFlags {
	d := &dataFlags{cmd: cmd}
	cmd.Args = cobra.MaximumNArgs(1)
	flags := cmd.Flags()
	var before []string
	flags.VisitAll(func(f *pflag.Flag) { before = append(before, f.Name) })
	meanings := []string{"assignment", "treatment received", "outcome"}
	for i, v := range d.trialVariables() {
		name := "zxy"[i : i+1]
		flags.StringVar(&v.Column, name, "", "`column` of the "+meanings[i]+", or a comparison such as 'COLUMN>=80' (default "+name+" or a synonym)")
		flags.StringSliceVar(&d.cuts[i], name+"-cuts", nil, "bin "+strings.ToUpper(name)+" at these `values`; one on a cut goes up")
	}
	flags.StringVar(&d.trial.Events, "events", "", "`column` of events, in a table with a row for each Z and X")
	flags.StringVar(&d.trial.Total, "total", "", "`column` of the totals that --events are out of")
	flags.StringVar(&d.trial.Strata, "strata", "", "`column` within whose values Z was randomised")
	flags.StringVar(&d.outcomes, "outcomes", "", "`file` of Z and Y from a second sample; the main file then has Z and X")
	d.add(cmd)
	flags.VisitAll(func(f *pflag.Flag) {
		if !slices.Contains(before, f.Name) {
			d.fileOnly = append(d.fileOnly, f.Name)
		}
	})
	for i, v := range d.trialVariables() {
		flags.StringSliceVar(&v.Levels, "zxy"[i:i+1]+"-levels", nil, "`labels` of the "+meanings[i]+", lowest first")
	}
	flags.StringVar(&d.counts, "counts", "", "a table in place of FILE: `numbers` in z, x, y order, y fastest")
	flags.StringVar(&d.shape, "shape", "2x2x2", "levels of Z, X and Y in --counts, as `QxKxM`")
	flags.StringVar(&d.prevalence, "prevalence", "", "for case-control data, the population's `share` at the highest level of Y")
	return d
}

func (d *dataFlags) trialVariables() []*input.Variable {
	return []*input.Variable{&d.trial.Z, &d.trial.X, &d.trial.Y}
}

// withGroups adds --by.
func (d *dataFlags) withGroups() *dataFlags {
	d.cmd.Flags().StringVar(&d.by, "by", "", "analyse each value of this `column` separately")
	d.fileOnly = append(d.fileOnly, "by")
	return d
}

// grouped reports whether --by was given, so that loadGroups is needed.
func (d *dataFlags) grouped() bool { return d.by != "" }

func (d *dataFlags) resolve(cmd *cobra.Command, args []string) (o input.Options, err error) {
	flags := cmd.Flags()
	switch typed := flags.Changed("counts"); {
	case typed && len(args) > 0:
		return o, usagef("give either FILE or --counts, with commas and no spaces between the numbers")
	case typed:
		if i := slices.IndexFunc(d.fileOnly, flags.Changed); i >= 0 {
			return o, usagef("--%s applies to a FILE, not to --counts", d.fileOnly[i])
		}
	case len(args) == 0:
		return o, usagef("name a FILE of data (- for standard input), or type the table with --counts")
	case flags.Changed("shape"):
		return o, usagef("--shape applies to --counts; a file's shape comes from its levels")
	case args[0] == "-" && d.outcomes == "-":
		return o, usagef("only one of FILE and --outcomes can be standard input")
	}
	// An unset shell variable must not quietly change the design.
	for _, name := range []string{"z", "x", "y", "n", "p", "events", "total", "strata", "by", "outcomes", "prevalence"} {
		if flags.Changed(name) && flags.Lookup(name).Value.String() == "" {
			return o, usagef("--%s is empty: give it a value or leave it out", name)
		}
	}
	for i, v := range d.trialVariables() {
		v.Cuts = nil
		for _, text := range d.cuts[i] {
			cut, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			if err != nil {
				return o, usagef("--%c-cuts has %q, which is not a number", "zxy"[i], text)
			}
			v.Cuts = append(v.Cuts, cut)
		}
	}
	o = d.trial
	if d.outcomes != "" {
		o.Outcomes = new(dataSource(cmd, d.outcomes))
	}
	if d.prevalence != "" {
		var ok bool
		if o.Prevalence, ok = table.ParseNumber(d.prevalence); !ok {
			return o, usagef("--prevalence %q is not a number: write a share such as 0.065", d.prevalence)
		}
	}
	o.FileOptions, err = d.fileFlags.resolve()
	return o, err
}

// load reads one trial.
func (d *dataFlags) load(cmd *cobra.Command, args []string) (*input.Data, error) {
	options, err := d.resolve(cmd, args)
	if err != nil {
		return nil, err
	}
	if len(args) > 0 {
		return input.Read(cmd.Context(), dataSource(cmd, args[0]), options)
	}
	shape, err := table.ParseShape(d.shape)
	if err != nil {
		return nil, usagef("--shape: %w", err)
	}
	return input.ParseCounts(d.counts, shape, options)
}

// loadGroups reads a trial for each value of --by.
func (d *dataFlags) loadGroups(cmd *cobra.Command, args []string) (*input.Groups, error) {
	options, err := d.resolve(cmd, args)
	if err != nil {
		return nil, err
	}
	return input.ReadGroups(cmd.Context(), dataSource(cmd, args[0]), d.by, options)
}

// jointFlags load the data for a diagram from --data.
type jointFlags struct {
	fileFlags
	path   string
	levels []string
}

func addJointFlags(cmd *cobra.Command) *jointFlags {
	j := new(jointFlags)
	cmd.Flags().StringVar(&j.path, "data", "", "`file` with a column for each observed variable (- for standard input)")
	cmd.Flags().StringArrayVar(&j.levels, "levels", nil, "a variable's labels, lowest first, as `name=a,b,c` (repeatable)")
	j.add(cmd)
	return j
}

// given reports whether there is a file to load.
func (j *jointFlags) given() bool { return j.path != "" }

func (j *jointFlags) load(cmd *cobra.Command, variables []input.JointVariable) (*input.JointData, error) {
	options, err := j.resolve()
	if err != nil {
		return nil, err
	}
	variables = slices.Clone(variables)
	for _, text := range j.levels {
		name, labels, ok := strings.Cut(text, "=")
		i := slices.IndexFunc(variables, func(v input.JointVariable) bool { return v.Name == strings.TrimSpace(name) })
		if !ok || i < 0 {
			return nil, usagef("--levels %q must be an observed variable and its labels, such as Y=low,high", text)
		}
		variables[i].Levels = strings.Split(labels, ",")
	}
	return input.ReadJoint(cmd.Context(), dataSource(cmd, j.path), variables, options)
}

func dataSource(cmd *cobra.Command, name string) input.Source {
	if name == "-" {
		return input.Stream("standard input", cmd.InOrStdin())
	}
	return input.Path(name)
}
