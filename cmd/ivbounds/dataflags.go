package main

import (
	"encoding/csv"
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
	subjects         string
}

func (f *fileFlags) add(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	flags.StringVar(&o.Count, "n", "", "`column` of counts (default n, count or freq; with none, a row is a participant)")
	flags.StringVar(&o.Probability, "p", "", "`column` of probabilities (default p, prob or probability)")
	flags.BoolVar(&o.Participants, "participants", false, "read each row as one participant, even if a column looks like a count")
	flags.StringArrayVar(&o.Where, "where", nil, "keep rows that satisfy a `comparison`, such as 'AVISIT==Week 24' (repeatable)")
	flags.StringSliceVar(&o.NA, "na", nil, "further `codes` for a missing value, beside empty, NA, N/A, NaN and .; COLUMN=99 is for one column")
	flags.Float64SliceVar(&o.NotNA, "not-na", nil, "`numbers` that are real, though they look like codes for a missing value")
	flags.Lookup("not-na").DefValue = ""
	flags.StringVar(&o.ID, "id", "", "`column` of the participant's identifier (default USUBJID or SUBJID)")
	flags.StringVar(&f.subjects, "subjects", "", "`file` with a row for each randomised participant, joined on the identifier")
	flags.BoolVar(&o.Independent, "independent", false, "the rows are independent people, although a column groups them within arms")
	flags.StringArrayVar(&f.blanks, "blank", nil, "what an empty cell means, as `column=value` (repeatable)")
	flags.StringVar(&o.Sheet, "sheet", "", "`name` of the workbook's sheet")
	flags.StringVar(&o.Encoding, "encoding", "", "`name` of the text encoding if it is not Unicode, such as windows-1252")
	f.missing, f.decimal = "bound", "auto"
	addChoiceFlag(cmd, &f.missing, "missing", "keep participants with missing values and assume nothing, or drop them", "bound", "drop")
	addChoiceFlag(cmd, &f.decimal, "decimal", "decimal mark", "auto", "point", "comma")
}

// addSampling adds the flags that say how the participants were sampled.
func (f *fileFlags) addSampling(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	flags.StringVar(&o.Cluster, "cluster", "", "`column` of the unit that was randomised or sampled")
	flags.StringVar(&o.Weight, "weight", "", "`column` of sampling weights, on any scale")
	flags.StringArrayVar(&o.Adjust, "adjust", nil, "`columns` of baseline covariates, given which Z is random")
}

// resolve returns the options for reading the files, of which main is the first.
func (f *fileFlags) resolve(cmd *cobra.Command, main string) (input.FileOptions, error) {
	o := f.options
	if err := refuseEmpty(cmd, "n", "p", "id", "subjects", "cluster", "weight"); err != nil {
		return o, err
	}
	if f.subjects == "-" && main == "-" {
		return o, usagef("the data and --subjects cannot both be standard input; put one in a file")
	}
	if f.subjects != "" {
		o.Subjects = new(dataSource(cmd, f.subjects))
	}
	o.DropMissing = f.missing == "drop"
	o.Decimal = map[string]byte{"point": '.', "comma": ','}[f.decimal]
	o.Blank = make(map[string]string)
	for _, text := range f.blanks {
		column, value, _ := strings.Cut(text, "=")
		if column, value = strings.TrimSpace(column), strings.TrimSpace(value); column == "" || value == "" {
			return o, usagef("--blank %q must be a column and what its blanks mean, such as DTHFL=N", text)
		}
		if earlier, given := o.Blank[column]; given && earlier != value {
			return o, usagef("--blank is given twice for %s, as %q and as %q: keep one", column, earlier, value)
		}
		o.Blank[column] = value
	}
	return o, nil
}

// refuseEmpty keeps an unset shell variable from quietly changing the design.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		flag := cmd.Flags().Lookup(name)
		if flag == nil || !flag.Changed {
			continue
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		if len(values) == 0 || slices.Contains(values, "") {
			return usagef("--%s is empty: give it a value or leave it out", name)
		}
	}
	return nil
}

// dataFlags load a trial from FILE, standard input or --counts.
type dataFlags struct {
	cmd *cobra.Command
	fileFlags
	trial                                       input.Options
	cuts                                        [3][]string
	counts, shape, outcomes, prevalence, yRange string
	// These may name several columns, which are crossed.
	z, strata, by []string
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
		usage := "`column` of the " + meanings[i] + ", or a comparison such as 'COLUMN>=80' (default " + name + " or a synonym)"
		if name == "z" {
			flags.StringArrayVar(&d.z, name, nil, usage+"; several are crossed")
		} else {
			flags.StringVar(&v.Column, name, "", usage)
		}
		flags.StringSliceVar(&d.cuts[i], name+"-cuts", nil, "bin "+strings.ToUpper(name)+" at these `values`; one on a cut goes up")
	}
	flags.StringVar(&d.trial.Events, "events", "", "`column` of events, in a table with a row for each Z and X")
	flags.StringVar(&d.trial.Total, "total", "", "`column` of the totals that --events are out of")
	flags.StringSliceVar(&d.trial.YColumns, "y-columns", nil, "`columns` of counts, one for each level of the outcome, lowest first")
	flags.StringVar(&d.yRange, "y-range", "", "the ends of the outcome's scale, as `LOW,HIGH`, or observed")
	flags.StringVar(&d.trial.Time, "time", "", "`column` of times to the event or to censoring, in place of --y")
	flags.StringVar(&d.trial.Status, "status", "", "`column` that is 1 for an event and 0 for censoring, or a comparison")
	flags.StringVar(&d.trial.Censor, "censor", "", "`column` that is 0 for an event and any other number for censoring, as ADaM's CNSR")
	flags.Float64Var(&d.trial.Horizon, "horizon", 0, "the `time` at which a time to an event is judged")
	flags.StringVar(&d.trial.SwitchTime, "switch-time", "", "`column` of when each left their arm's treatment, blank if never, in place of --x")
	flags.StringArrayVar(&d.strata, "strata", nil, "`columns` within whose values Z was randomised; several are crossed")
	flags.StringVar(&d.outcomes, "outcomes", "", "`file` of Z and Y from a second sample; the main file then has Z and X")
	d.add(cmd)
	d.addSampling(cmd)
	flags.VisitAll(func(f *pflag.Flag) {
		if !slices.Contains(before, f.Name) {
			d.fileOnly = append(d.fileOnly, f.Name)
		}
	})
	for i, v := range d.trialVariables() {
		flags.StringSliceVar(&v.Levels, "zxy"[i:i+1]+"-levels", nil, "`labels` of the "+meanings[i]+", lowest first")
		flags.StringVar(&v.Label, "zxy"[i:i+1]+"-label", "", "the report's `words` for the "+meanings[i])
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
	d.cmd.Flags().StringArrayVar(&d.by, "by", nil, "analyse each value of these `columns` separately; several are crossed")
	d.fileOnly = append(d.fileOnly, "by")
	return d
}

// grouped reports whether --by was given, so that loadGroups is needed.
func (d *dataFlags) grouped() bool { return d.by != nil }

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
	err = refuseEmpty(cmd, "z", "x", "y", "events", "total", "y-columns", "y-range", "time", "status", "censor", "switch-time", "strata", "by", "outcomes", "prevalence")
	if err != nil {
		return o, err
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
	o.Z.Column, o.Strata = strings.Join(d.z, ","), strings.Join(d.strata, ",")
	if o.YRange, err = parseRange(d.yRange); err != nil {
		return o, err
	}
	if d.outcomes != "" {
		o.Outcomes = new(dataSource(cmd, d.outcomes))
	}
	if d.prevalence != "" {
		var ok bool
		if o.Prevalence, ok = table.ParseNumber(d.prevalence); !ok {
			return o, usagef("--prevalence %q is not a number: write a share such as 0.065", d.prevalence)
		}
	}
	o.FileOptions, err = d.fileFlags.resolve(cmd, strings.Join(args, ""))
	return o, err
}

// parseRange reads the value of --y-range, which is nil if it is empty.
func parseRange(text string) (*input.Range, error) {
	if text == "" {
		return nil, nil
	}
	if strings.EqualFold(text, "observed") {
		return &input.Range{Observed: true}, nil
	}
	low, high, _ := strings.Cut(text, ",")
	lowest, errLow := strconv.ParseFloat(strings.TrimSpace(low), 64)
	highest, errHigh := strconv.ParseFloat(strings.TrimSpace(high), 64)
	if errLow != nil || errHigh != nil {
		return nil, usagef("--y-range %q must be the two ends of the scale, such as 0,100, or the word observed", text)
	}
	return &input.Range{Lowest: lowest, Highest: highest}, nil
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
	return input.ReadGroups(cmd.Context(), dataSource(cmd, args[0]), strings.Join(d.by, ","), options)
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
	options, err := j.resolve(cmd, j.path)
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
		if variables[i].Levels != nil {
			return nil, usagef("--levels is given twice for %s: keep one", variables[i].Name)
		}
		if variables[i].Levels, err = csv.NewReader(strings.NewReader(labels)).Read(); err != nil {
			return nil, usagef("--levels %q must list the labels, with quotes around any that holds a comma", text)
		}
	}
	return input.ReadJoint(cmd.Context(), dataSource(cmd, j.path), variables, options)
}

func dataSource(cmd *cobra.Command, name string) input.Source {
	if name == "-" {
		return input.Stream("standard input", cmd.InOrStdin())
	}
	return input.Path(name)
}
