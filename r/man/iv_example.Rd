\name{iv_example}
\alias{iv_example}
\title{Published trials, diagrams and models}
\description{Returns one of the examples that are built into the program, or lists them.}
\usage{iv_example(name)}
\arguments{\item{name}{The example's name. Leave it out for the list.}}
\value{A trial as a data frame of counts, or a diagram or model as text.}
\examples{
iv_example()
iv_example("lipid")
}
