\name{iv_result}
\alias{iv_result}
\alias{print.iv_result}
\alias{summary.iv_result}
\alias{plot.iv_result}
\alias{as.data.frame.iv_result}
\alias{as.data.frame.ivbounds}
\alias{confint.ivbounds}
\alias{nobs.ivbounds}
\title{Print, plot and tabulate a result}
\description{
\code{print} gives the brief report of any result, \code{summary} the full one, \code{plot} its figures, and
\code{as.data.frame} its numbers, unrounded.
}
\usage{
\method{print}{iv_result}(x, ...)
\method{summary}{iv_result}(object, ...)
\method{plot}{iv_result}(x, which = 1, ...)
\method{as.data.frame}{iv_result}(x, ...)
\method{as.data.frame}{ivbounds}(x, ..., section = "bounds")
\method{confint}{ivbounds}(object, parm, level = NULL, ...)
\method{nobs}{ivbounds}(object, ...)
}
\arguments{
\item{x, object}{A result.}
\item{which}{The number of the figure. The first is the main one.}
\item{section}{Any of \code{"bounds"}, \code{"estimates"}, \code{"checks"}, \code{"compliance"}, \code{"ladder"} and
  \code{"strata"}.}
\item{parm}{Targets, or row numbers.}
\item{level}{The confidence level, by default the fit's. Another level runs the analysis again.}
\item{\dots}{Ignored. To change the digits or the labels, give them to the call that makes the result.}
}
\details{
With \pkg{broom} or \pkg{generics} loaded, \code{tidy} lists a fit's bounds and estimates, and \code{glance} gives its
size and the least p-value of the tests of what it assumes, in one row for each group.

The element \code{details} is the program's JSON as a list. A result with \code{by} has none.
}
\value{
The data frame of a fit has a row for each quantity, and these columns among others:
\item{target, treatment, reference}{The quantity, and the treatments that it compares.}
\item{status}{\code{"sharp"} if the bounds are proved to be the narrowest possible, \code{"outer"} if they may be wider,
  \code{"estimate"} if they come from cross-fitting, \code{"incompatible"} if no population fits the data exactly, or
  \code{"undefined"}.}
\item{lower, upper}{The bounds. An end may be \code{Inf}.}
\item{conf.low, conf.high}{The confidence interval for the quantity itself.}
\item{fitted}{\code{TRUE} if the data are incompatible, and the bounds are those of the closest table that fits. A small
  misfit can be chance; see \code{\link{iv_check}}.}
}
\examples{
fit <- ivbounds(y ~ x | z, data = iv_example("vitamin-a"))
as.data.frame(fit)
as.data.frame(fit, section = "estimates")
confint(fit, "ace", level = 0.9)
summary(fit)
}
