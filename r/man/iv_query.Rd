\name{iv_query}
\alias{iv_query}
\alias{iv_graph}
\title{Ask a question of a causal diagram}
\description{
\code{iv_query} estimates a quantity from a diagram and data if it is identified, and bounds it if not. In a full
structural model it needs no data.

\code{iv_graph} says what the diagram itself implies.
}
\usage{
iv_query(model, query, data = NULL, ..., experiment = NULL)
iv_graph(model, question = "identify", ..., x = NULL, y = NULL, data = NULL)
}
\arguments{
\item{model}{Text in dagitty's syntax, a \pkg{dagitty} object, a \file{.dag} or \file{.scm} file, or the name of an
  example.}
\item{query}{A quantity such as \code{"E[Y(X=1)] - E[Y(X=0)]"}.}
\item{data}{A data frame or table with a column for each recorded variable.}
\item{experiment}{Further data in which a variable was set at random, as \code{list(X = trial)}.}
\item{question}{\code{"identify"} for the effect's formula, \code{"adjust"} for the sets of covariates that suffice,
  \code{"instruments"}, \code{"implications"} (which are tested if there are data), \code{"separated"} or
  \code{"counterfactuals"}.}
\item{x, y}{The treatment and the outcome, if the diagram does not mark them; or the two sets that may be separated.}
\item{\dots}{The flags of the program's \code{query} or \code{graph} command, with underscores for hyphens, such as
  \code{assume}, \code{level}, \code{n} and \code{given}.}
}
\value{An \code{\link{iv_result}}.}
\examples{
diagram <- "dag { z -> x -> y; x <-> y }"
iv_graph(diagram, "instruments", x = "x", y = "y")
iv_query(diagram, "E[y(x=1)] - E[y(x=0)]", data = iv_example("lipid"))
}
