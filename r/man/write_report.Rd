\name{write_report}
\alias{write_report}
\title{Write a result to Word or another format}
\description{
Runs a result's analysis again on the data that it keeps, and writes the report. The numbers are the same.
}
\usage{write_report(x, file, ...)}
\arguments{
\item{x}{An \code{\link{iv_result}}.}
\item{file}{The file's name, whose extension gives the format: \file{.docx}, \file{.rtf}, \file{.html} or \file{.md} for
  the full report; \file{.txt} for the brief one; \file{.csv} or \file{.json} for the numbers; or \file{.png},
  \file{.svg} or \file{.pdf} for the main plot.}
\item{\dots}{Options that replace the result's, such as \code{title}, \code{percent = TRUE} and \code{digits}.}
}
\value{The file's name, invisibly.}
\examples{
fit <- ivbounds(y ~ x | z, data = iv_example("lipid"))
write_report(fit, tempfile(fileext = ".docx"), digits = 2)
}
