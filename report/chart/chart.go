// Package chart draws the few kinds of plot that reports need.
//
// A chart is plain data. [Write] draws it as SVG, PNG or PDF, and [Forest.Text]
// draws a forest plot in characters. Series differ in dash, shape or lightness
// as well as in hue, so that they read in greyscale and with colour blindness.
//
// Values that are NaN are left out, and infinite ones run off the edge.
package chart

// Chart is a [Forest], [Lines], [Bars] or [Density].
type Chart interface{ draw(*scene) }

// Span is a range of values. A single value has Lower equal to Upper.
type Span struct{ Lower, Upper float64 }

// Mark is a reference line across a chart, such as no effect or a margin.
type Mark struct {
	At    float64
	Label string // may be empty
}

// Forest compares ranges and point estimates on one axis, one to a row.
type Forest struct {
	Axis  string // what the values measure
	Rows  []Row
	Marks []Mark
	// Limits, if set, are the values that the quantity can take. Anything
	// beyond them runs off the edge, so that it cannot squash the other rows.
	Limits *Span
	// The legend's names for a range, a single value and an interval. They
	// default to "bounds", "estimate" and "confidence interval".
	RangeName, PointName, IntervalName string
}

// Row is one line of a [Forest].
type Row struct {
	Label    string
	Value    *Span // bounds, or a point estimate; nil if there is none
	Interval *Span // the sampling uncertainty around Value; nil if there is none
}

// Lines plots curves and bands against a common horizontal axis.
type Lines struct {
	XAxis, YAxis   string
	Curves         []Curve
	Bands          []Band // drawn in order, each darker than the last: put the widest first
	XMarks, YMarks []Mark // vertical lines at X values, horizontal lines at Y values
	LogX           bool   // ignored unless every X is positive
	Ribbons        []Ribbon
	IntervalName   string // the legend's name for the ribbons' confidence bands, by default "confidence interval"
	Steps          bool   // each value holds until the next X, as in a survival curve
	YRange         *Span  // if set, the vertical axis; by default it covers the values
	AtRisk         AtRisk
}

// Ribbon is a curve that is only bounded. Each ribbon has its own colour and
// dashes, and they may overlap. Where Lower equals Upper it is a line.
type Ribbon struct {
	Label                        string
	X, Lower, Upper              []float64
	IntervalLower, IntervalUpper []float64 // the confidence band; nil if there is none
}

// AtRisk is the table of numbers at risk under a time axis.
type AtRisk struct {
	Times []float64 // ascending; see [Ticks]
	Rows  []AtRiskRow
}

// AtRiskRow is one group of an [AtRisk].
type AtRiskRow struct {
	Label  string
	Counts []int // one for each time
}

// Curve is a line through the points (X[i], Y[i]). A NaN leaves a gap.
type Curve struct {
	Label string
	X, Y  []float64
}

// Band is the region from Lower[i] to Upper[i] at each X[i]. A NaN leaves a gap.
type Band struct {
	Label           string
	X, Lower, Upper []float64
}

// Bars shows how each of several wholes divides into the same parts.
type Bars struct {
	Axis  string
	Parts []string
	Rows  []Bar
}

// Bar is one whole of a [Bars]. It is drawn as percentages of its total.
type Bar struct {
	Label  string
	Values []float64 // one count or share for each part
}

// Density plots distributions on a common axis.
type Density struct {
	Axis   string
	Curves []Curve // the density Y at each X; the first is filled
	Marks  []Mark
}
