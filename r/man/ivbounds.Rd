\name{ivbounds}
\alias{ivbounds}
\alias{ivbounds-package}
\title{Bound the effect of the treatment received}
\description{
Finds the least and greatest effect of a treatment that agree with a trial's data, assuming only that assignment is
random and acts on the outcome through treatment alone. It adds confidence intervals, the usual estimates, and tests of
that assumption.
}
\usage{
ivbounds(formula = NULL, data = NULL, ..., subset = NULL, n = NULL,
         strata = NULL, cluster = NULL, weights = NULL, adjust = NULL,
         by = NULL, horizon = NULL, assume = NULL, target = NULL,
         query = NULL, contrast = NULL, margin = NULL, level = NULL)
}
\arguments{
\item{formula}{\code{outcome ~ received | arm}. The outcome may be \code{Surv(time, event)} or, as in
  \code{\link{glm}}, \code{cbind(events, others)}. Several instruments are joined by \code{+}. A table whose dimensions
  are called \code{z}, \code{x} and \code{y} can take the formula's place.}
\item{data}{A data frame with a row for each participant or each count, or a table such as \code{\link{xtabs}} makes.}
\item{\dots}{Further options; see below.}
\item{subset}{A condition that the rows must meet.}
\item{n}{The column of counts, as \code{~count} or \code{"count"}. One called \code{n}, \code{count} or \code{Freq} is
  found without it.}
\item{strata}{The columns within whose values the arm was randomised, as in \code{~ site + sex}.}
\item{cluster}{The column of the unit that was randomised or sampled.}
\item{weights}{The column of sampling weights. For counts, use \code{n}.}
\item{adjust}{Baseline covariates, given which the arm is random.}
\item{by}{Columns for each of whose values there is a separate analysis.}
\item{horizon}{With \code{Surv()}, the time up to which survival is compared.}
\item{assume}{Further assumptions: \code{"monotone"} (no defiers), \code{"monotone-response"},
  \code{"defiers<=0.05"}, \code{"direct-effect<=0.05"}, \code{"missing<=0.1"}, or a statement such as
  \code{"P(Y(X=1) < Y(X=0)) <= 0.01"}.}
\item{target}{What to bound: \code{"ace"} (the average effect), \code{"mean"}, \code{"rr"}, \code{"att"}, \code{"cace"},
  \code{"rmst"}, \code{"median"}, \code{"increase"}, \code{"decrease"}, \code{"pn"}, \code{"ps"} or \code{"natural"}.}
\item{query}{Any other quantity, such as \code{"P(Y(X=1) > Y(X=0))"}, where Z is the arm, X the treatment and Y the
  outcome.}
\item{contrast}{The two treatments to compare, as \code{c(treatment, reference)}.}
\item{margin}{A non-inferiority or relevance margin, to compare with in place of no effect.}
\item{level}{The confidence level, by default 0.95.}
}
\section{Levels}{
The order of the levels sets the sign of the effect. A factor's first level is the reference, so check the order of one
that R has sorted by the alphabet. Numbers ascend, and \code{FALSE} comes before \code{TRUE}. Text must be in a plain
order, such as no and yes, or have one given by \code{z_levels}, \code{x_levels} or \code{y_levels}.

A column from \pkg{haven} is read as the program reads the Stata or SPSS file. Its value labels name the levels, its
missing codes are missing, and its variable label names it in the report. Where neither labels nor codes settle the
order, give it, or use \code{haven::as_factor}.

A participant whose treatment or outcome is \code{NA} stays in the analysis, with nothing assumed about the value.
}
\section{Further options}{
Each flag of the program's \code{analyze} command is an argument, with underscores for hyphens. The usual ones:
\describe{
\item{\code{y_range = c(0, 100)}}{The ends of a measured outcome's scale.}
\item{\code{censoring = "any"}}{Assume nothing about censoring.}
\item{\code{switch_time = ~crossed}}{When each participant left their arm's treatment. The formula is then
  \code{Surv(time, event) ~ arm}.}
\item{\code{subjects = adsl}, \code{id = ~USUBJID}}{A data frame of everyone randomised, joined to \code{data}.}
\item{\code{outcomes = second}}{A second sample, with the arm and the outcome.}
\item{\code{prevalence = 0.065}}{For case-control data, the outcome's frequency in the population.}
\item{\code{p = ~share}}{A column of probabilities in place of counts.}
\item{\code{y_columns = ~ poor + fair + good}}{Counts with the outcome's levels across columns, lowest first. The formula
  is then \code{~ received | arm}.}
\item{\code{counts = c(158, 14, 0, 0, 52, 12, 23, 78)}}{A table in place of the formula and data, with the outcome
  changing fastest and the arm slowest.}
\item{\code{independent = TRUE}}{The rows are independent, although a column groups them within arms.}
\item{\code{na = c(score = 99)}}{A code for a missing value.}
\item{\code{missing = "drop"}}{Analyse complete cases only.}
\item{\code{ladder = TRUE}}{Also give the bounds under each standard set of assumptions.}
\item{\code{interval}, \code{seed}, \code{timeout}}{The interval's method, its seed, and the seconds after which to give
  up.}
\item{\code{title}, \code{z_label}, \code{x_label}, \code{y_label}, \code{percent}, \code{digits}}{The report's words and
  numbers.}
}
}
\section{Conditions}{
An error has the class \code{ivbounds_error}, and also \code{ivbounds_argument_error} or \code{ivbounds_data_error}
where the cause is known. Its element \code{argument} lists the arguments that the message names.

Data that reject the model give a fit, with a warning of class \code{ivbounds_warning}.
}
\section{The program}{
Every number comes from the \code{ivbounds} program that was installed with the package, or from the one that the
environment variable \env{IVBOUNDS_PROGRAM} names. The data reach it through a temporary file, which is removed at once.
}
\value{
An \code{\link{iv_result}} of class \code{ivbounds}. Like a fit from \code{lm}, it keeps the data.
}
\references{
Balke A, Pearl J (1997). Bounds on treatment effects from studies with imperfect compliance. \emph{Journal of the
American Statistical Association} 92, 1171--1176.
}
\seealso{\code{\link{iv_result}} for the methods, \code{\link{iv_check}}, \code{\link{write_report}}.}
\examples{
lipid <- iv_example("lipid")
fit <- ivbounds(y ~ x | z, data = lipid)
fit
plot(fit)

# The effect on compliers, if nobody does the opposite of what they are assigned
as.data.frame(ivbounds(y ~ x | z, data = lipid, target = "cace", assume = "monotone"))
}
