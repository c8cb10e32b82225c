package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
)

// format is a value of --format.
type format string

const (
	formatText     format = "text"
	formatJSON     format = "json"
	formatCSV      format = "csv"
	formatMarkdown format = "markdown"
	formatHTML     format = "html"
	formatDOCX     format = "docx"
	formatRTF      format = "rtf"
	formatLaTeX    format = "latex"
	formatR        format = "r"
	formatDOT      format = "dot"
	formatSVG      format = "svg"
)

var (
	// fullFormats hold the full report, and end by saying how it was made.
	fullFormats = []format{formatMarkdown, formatHTML, formatDOCX, formatRTF}
	// reportFormats are the formats of a result that has a table.
	reportFormats = append([]format{formatText, formatJSON, formatCSV}, fullFormats...)
)

// extension returns the lower-case extension of path, without its dot.
func extension(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

// formatOf returns the format that a file's name implies, which may not be one of ours.
func formatOf(path string) format {
	switch ext := extension(path); ext {
	case "txt":
		return formatText
	case "jsonl", "ndjson":
		return formatJSON
	case "md":
		return formatMarkdown
	case "htm":
		return formatHTML
	case "tex":
		return formatLaTeX
	case "gv":
		return formatDOT
	default:
		return format(ext)
	}
}

// binaryExtensions promise a file that no command writes through --output.
var binaryExtensions = []string{"xlsx", "xls", "parquet", "xpt", "sas7bdat", "dta", "sav", "rds", "gz", "zip", "pdf", "png", "docx", "rtf"}

const maxDigits = 12

// output is where and how a command writes its result.
type output struct {
	format      format // settled by the time the command runs
	digits      int
	bundleWidth int
	style       report.Style

	cmd        *cobra.Command
	formats    []format
	path, plot string
	inputs     inputs
}

// addOutputFlags adds --output, and --format and --digits where they apply.
// The first format is the default.
func addOutputFlags(cmd *cobra.Command, formats ...format) *output {
	o := &output{cmd: cmd, formats: formats, format: formats[0], digits: page.DefaultDigits}
	usage := "write to `FILE`"
	if len(formats) > 1 {
		usage += ", in the format of its extension"
		addChoiceFlag(cmd, &o.format, "format", "output format", formats...)
	}
	cmd.Flags().VarP((*outputFlag)(o), "output", "o", usage)
	if len(formats) > 1 && slices.Contains(formats, formatText) {
		cmd.Flags().IntVar(&o.digits, "digits", o.digits, "decimal places; bounds and intervals are rounded outwards")
		o.addBundleFlag(cmd)
	}
	if slices.Contains(formats, formatDOCX) {
		cmd.Flags().StringVar(&o.style.Title, "title", "", "the report's title, as `TEXT`")
	}
	return o
}

// withPercent adds --percent, for a command whose report takes a style.
func (o *output) withPercent() *output {
	o.cmd.Flags().BoolVar(&o.style.Percent, "percent", false, "show probabilities as percentages, and their differences as points (not in CSV or JSON)")
	return o
}

// withPlot adds --plot, which draws the main figure of the command's document.
func (o *output) withPlot() *output {
	o.cmd.Flags().StringVar(&o.plot, "plot", "", "also draw the main plot to `FILE`.svg, .png or .pdf")
	return o
}

// outputFlag is the value of --output, through which a command's output is found.
type outputFlag output

func (f *outputFlag) String() string { return f.path }
func (*outputFlag) Type() string     { return "file" }

func (f *outputFlag) Set(path string) error {
	if path == "" {
		return errors.New("give a file name")
	}
	if f.path = path; path == "-" {
		f.path = ""
	}
	return nil
}

// prepareOutput checks cmd's output flags, if it has any, before it starts work.
func prepareOutput(cmd *cobra.Command, args []string) error {
	if flag := cmd.Flags().Lookup("output"); flag != nil {
		if o, ok := flag.Value.(*outputFlag); ok {
			return (*output)(o).prepare(args)
		}
	}
	return nil
}

func (o *output) prepare(args []string) error {
	if o.digits < 0 || o.digits > maxDigits {
		return usagef("--digits must be from 0 to %d", maxDigits)
	}
	if o.bundleWidth > 0 {
		o.format = formatBundle
	}
	if implied := formatOf(o.path); implied != "" && len(o.formats) > 1 && !o.cmd.Flags().Changed("format") {
		if !slices.Contains(o.formats, implied) {
			return usagef("--output %s: this command does not write .%s files; use another extension, or choose from %v with --format",
				o.path, extension(o.path), o.formats)
		}
		o.format = implied
	}
	if len(o.formats) == 1 && slices.Contains(binaryExtensions, extension(o.path)) {
		return usagef("--output %s: this command writes %s, not .%s files; use another extension", o.path, o.format, extension(o.path))
	}
	if o.format == formatDOCX && o.path == "" && isTerminal(os.Stdout) {
		return usagef("a Word document cannot be shown here; add --output REPORT.docx")
	}
	if o.plot != "" && !slices.Contains(chart.Formats, chart.Format(extension(o.plot))) {
		return usagef("--plot %s: the name must end in .svg, .png or .pdf", o.plot)
	}
	if o.plot != "" && filepath.Clean(o.plot) == filepath.Clean(o.path) {
		return usagef("--plot and --output both name %s; give each its own file", o.plot)
	}
	o.inputs = findInputs(o.cmd, args)
	if o.hasFooter() {
		o.inputs.watchStdin(o.cmd)
	}
	for _, path := range []string{o.path, o.plot} {
		if path == "" {
			continue
		}
		if o.inputs.include(path) {
			return usagef("%s is an input, and writing would destroy it; choose another name", path)
		}
		if err := checkDestination(path); err != nil {
			return err
		}
	}
	return nil
}

func (o *output) hasFooter() bool { return slices.Contains(fullFormats, o.format) }

func (o *output) hasFigures() bool { return o.hasFooter() || o.plot != "" || o.format == formatBundle }

// emit writes result as JSON or its document in any other format, and draws
// the plot if one was asked for. The document is built only if it is needed.
func (o *output) emit(result any, document func() *page.Document) error {
	if o.format == formatBundle {
		return o.emitBundle(result, o.titled(document()))
	}
	if o.format != formatJSON {
		return o.emitDocument(document())
	}
	return o.emitJSON(document, func(w io.Writer) error { return report.WriteJSON(w, result) })
}

// emitJSON calls write with the destination. The document is built only for a plot.
func (o *output) emitJSON(document func() *page.Document, write func(io.Writer) error) error {
	if o.plot != "" {
		if err := o.drawPlot(document()); err != nil {
			return err
		}
	}
	return o.stream(write)
}

// emitJSONLines is emitJSON for several values, one to a line.
func (o *output) emitJSONLines(document func() *page.Document, encode func(*json.Encoder) error) error {
	return o.emitJSON(document, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return encode(encoder)
	})
}

func (o *output) titled(d *page.Document) *page.Document {
	d.Title = cmp.Or(o.style.Title, d.Title)
	return d
}

func (o *output) emitDocument(d *page.Document) error {
	d = o.titled(d)
	if o.format == formatBundle {
		return o.emitBundle(nil, d)
	}
	options, err := o.pageOptions()
	if err != nil {
		return err
	}
	if o.plot != "" {
		if err := o.drawPlot(d); err != nil {
			return err
		}
	}
	return o.stream(func(w io.Writer) error {
		return report.Write(w, d, report.Format(o.format), options)
	})
}

func (o *output) pageOptions() (options page.Options, err error) {
	options.Digits = &o.digits
	if o.hasFooter() {
		options.Source, err = o.inputs.provenance()
	}
	if o.path == "" && isTerminal(os.Stdout) {
		options.Colour = os.Getenv("NO_COLOR") == ""
		if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil {
			options.Width = min(width, page.DefaultWidth)
		}
	}
	return options, err
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

func (o *output) drawPlot(d *page.Document) error {
	// The title is the plot's too, unless it is for a report's file.
	if figure, found := d.MainFigure(); found && o.path == "" {
		figure.Caption = cmp.Or(o.style.Title, figure.Caption)
		d = page.New(d.Title, figure)
	}
	return writeFile(o.cmd.Context(), o.plot, func(w io.Writer) error {
		err := report.Write(w, d, report.Format(extension(o.plot)), report.Options{})
		if errors.Is(err, report.ErrNoPlot) {
			return fmt.Errorf("%w; leave out --plot", err)
		}
		return err
	})
}

// stream calls write with a buffered writer to the destination. A file appears
// only if write succeeds, and the writer fails once the command is cancelled.
func (o *output) stream(write func(io.Writer) error) error {
	if o.path == "" {
		return writeBuffered(o.cmd.Context(), o.cmd.OutOrStdout(), write)
	}
	return writeFile(o.cmd.Context(), o.path, write)
}
