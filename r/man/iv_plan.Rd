\name{iv_plan}
\alias{iv_plan}
\title{Plan a trial with noncompliance}
\description{
Finds the bounds that a trial can expect, and the sample size at which its interval will settle the sign of the effect
or clear a margin. If no size will do, it gives the compliance that would.
}
\usage{iv_plan(..., model = NULL)}
\arguments{
\item{\dots}{The flags of the program's \code{plan} command, with underscores for hyphens. Describe the trial by
  \code{compliance}, \code{risk_untreated} and \code{risk_treated}, and if need be \code{contamination}, \code{dropout}
  and \code{ratio = "2:1"}. Ask with \code{power}, \code{n}, \code{margin}, \code{target}, \code{assume} and
  \code{level}. \code{replicates} and \code{seed} control the simulation.}
\item{model}{In place of that description, a structural model, given as for \code{\link{iv_query}}.}
}
\value{An \code{\link{iv_result}}, whose data frame has a row for each sample size that was simulated.}
\examples{
iv_plan(compliance = 0.9, risk_untreated = 0.3, risk_treated = 0.5, replicates = 200)
}
