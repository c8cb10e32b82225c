\name{iv_check}
\alias{iv_check}
\alias{iv_sensitivity}
\alias{iv_posterior}
\title{Test or weaken a trial's assumptions, or add a prior}
\description{
\code{iv_check} tests whether any population could have given the data. It can refute the assumptions, but cannot
confirm them.

\code{iv_sensitivity} follows the bounds as an assumption is weakened, and finds where the conclusion tips.

\code{iv_posterior} gives the Bayesian analysis. The position between the bounds comes from the prior at any sample size,
so try more than one.
}
\usage{
iv_check(x = NULL, data = NULL, ..., subset = NULL)
iv_sensitivity(x = NULL, data = NULL, ..., over, subset = NULL)
iv_posterior(x = NULL, data = NULL, ..., subset = NULL)
}
\arguments{
\item{x}{A fit from \code{\link{ivbounds}}, which brings its data, design and assumptions; or a formula.}
\item{data, subset}{With a formula, as in \code{\link{ivbounds}}.}
\item{over}{What to vary: \code{"defiers"}, \code{"direct-effect"}, \code{"missing"} or \code{"prevalence"}.}
\item{\dots}{Options as in \code{\link{ivbounds}}, which replace those of a fit; \code{assume = NULL} drops its
  assumptions. Also \code{alpha} for the checks; \code{from}, \code{to} and \code{points} for the grid of a sensitivity
  analysis; and \code{prior}, \code{draws} and \code{seed} for a posterior.}
}
\value{An \code{\link{iv_result}}.}
\examples{
fit <- ivbounds(y ~ x | z, data = iv_example("lipid"))
iv_check(fit, assume = "monotone")
plot(iv_sensitivity(fit, over = "direct-effect", points = 11))
iv_posterior(fit, prior = "Y(X=1) < Y(X=0): 0.2")
}
