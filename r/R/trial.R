# The arguments that name columns, and those that are further data frames.
column_arguments <- c("n", "p", "strata", "cluster", "weights", "adjust", "by", "id", "switch_time", "y_columns")
frame_arguments <- c("subjects", "outcomes")

# Describes a trial by its formula, data frames and options. `subset` is a quoted condition, or NULL.
trial_job <- function(command, formula, data, options, subset, caller) {
  options <- options[!vapply(options, is.null, NA)]
  names(options)[names(options) == "weight"] <- "weights"
  if (!is.null(options[["counts"]])) {
    if (!is.null(formula)) abort("Name a column of counts with `n`, as in n = ~count.", "counts")
    return(new_job(command, options))
  }
  if (is.array(formula) && setequal(names(dimnames(formula)), c("z", "x", "y"))) {
    return(trial_job(command, stats::as.formula("y ~ x | z"), formula, options, subset, caller))
  }
  frames <- c(list(data = if (is.null(data)) data.frame() else data), options[names(options) %in% frame_arguments])
  frames <- Map(as_frame, frames, names(frames))
  options <- with_table_cells(options, frames$data)

  roles <- formula_roles(formula, options)
  named <- intersect(column_arguments, names(options))
  roles[named] <- Map(column_terms, options[named], named)
  scopes <- lapply(options[named], environment)
  options[c(named, frame_arguments)] <- NULL

  job <- new_job(c(command, "data"))
  for (file in names(frames)) {
    found <- frame_columns(roles, frames, file, environment(formula), scopes)
    job <- with_frame(job, file, frames[[file]], found, subset_rows(subset, frames, file, caller))
  }
  with_options(job, options)
}

# Adds a file to a job, with the flags that name the columns `found` in it.
with_frame <- function(job, file, frame, found, rows) {
  for (flag in names(found)) job <- with_options(job, variable_flags(flag, found[[flag]], rows))
  columns <- with_other_columns(distinct_columns(found), frame)
  if (!is.null(rows)) attr(columns, "rows") <- seq_len(max(lengths(columns)))[rows]
  job$files[[file]] <- columns
  if (file != "data") job$options[[file]] <- file
  job
}

# Names the column that holds a table's cells, as counts or as probabilities.
with_table_cells <- function(options, frame) {
  column <- attr(frame, "cells")
  if (is.null(column)) return(options)
  whole <- isTRUE(all(frame[[column]] == round(frame[[column]])))
  options[[if (whole) "n" else "p"]] <- column
  options
}

# Whether an expression is to be evaluated in this file: in each that has its columns, or else in `data`.
belongs_in <- function(expression, frames, file) {
  if (length(frames) == 1) return(TRUE)
  variables <- intersect(all.vars(expression), unlist(lapply(frames, names)))
  holders <- vapply(frames, function(frame) length(variables) > 0 && all(variables %in% names(frame)), NA)
  holders[[file]] || (file == "data" && !any(holders))
}

frame_columns <- function(roles, frames, file, environment, scopes) {
  found <- list()
  for (flag in names(roles)) {
    argument <- if (flag %in% column_arguments) flag else "formula"
    scope <- if (is.null(scopes[[flag]])) environment else scopes[[flag]]
    for (term in Filter(function(term) belongs_in(term, frames, file), roles[[flag]])) {
      columns <- term_columns(flag, term, evaluate_term(term, frames[[file]], scope, argument), argument)
      for (name in names(columns)) found[[name]] <- c(found[[name]], columns[[name]])
    }
  }
  found
}

subset_rows <- function(subset, frames, file, caller) {
  if (is.null(subset) || !belongs_in(subset, frames, file)) return(NULL)
  rows <- evaluate_term(subset, frames[[file]], caller, "subset")
  if (is.logical(rows) && length(rows) == max(lengths(frames[[file]]), length(rows))) return(which(rows))
  if (!is.null(rows) && !is.numeric(rows)) {
    abort("`subset` must be TRUE or FALSE for each row, or row numbers.", "subset")
  }
  rows
}

# The flags that name a role's columns and, for Z, X and Y, give a factor's order.
variable_flags <- function(flag, columns, rows) {
  flags <- structure(list(names(columns)), names = flag)
  if (!flag %in% c("z", "x", "y") || length(columns) > 1) return(flags)
  values <- columns[[1]]
  if (is.factor(values)) {
    levels <- levels(values)
    used <- tabulate(if (is.null(rows)) values else values[rows], length(levels)) > 0
    # An outcome that nobody had is still part of the scale; an arm that nobody is in is not part of the trial.
    if (flag != "y" && sum(used) >= 2) levels <- levels[used]
    flags[[paste0(flag, "_levels")]] <- levels[!is.na(levels) & nzchar(trimws(levels))]
  }
  flags
}

# Lists each named column once, and refuses two that the program could not tell apart.
distinct_columns <- function(found) {
  columns <- do.call(c, unname(found))
  first <- match(tolower(names(columns)), tolower(names(columns)))
  for (i in seq_along(columns)) {
    if (!identical(columns[[i]], columns[[first[i]]])) {
      abort(sprintf("Two different terms are both called %s; make each a column with a name of its own.",
                    names(columns)[i]), "formula")
    }
    if (length(columns[[i]]) != length(columns[[1]])) {
      abort(sprintf("%s has %d values, but %s has %d.", names(columns)[i], length(columns[[i]]),
                    names(columns)[1], length(columns[[1]])), "formula")
    }
  }
  columns[first == seq_along(columns)]
}

# The job of a further command on a trial, given as a fit or as a formula and data.
# From a fit it takes the data and its assumptions, and those of its questions that `keep` names.
further_job <- function(command, x, data, options, subset, caller, keep = character()) {
  if (!inherits(x, "ivbounds")) return(trial_job(command, x, data, options, subset, caller))
  given <- c(if (!is.null(data)) "data", if (!is.null(subset)) "subset",
             intersect(names(options), c(column_arguments, frame_arguments)))
  if (length(given) > 0) {
    abort(sprintf("A fit brings its own data and design; to change `%s`, give the formula.", given[1]), given[1])
  }
  job <- x$job
  job$command[1] <- command
  questions <- c("target", "query", "contrast", "margin", "level", "interval", "ladder", "curves", "solver",
                 "title", "percent")
  job$options[setdiff(questions, keep)] <- NULL
  with_options(job, options)
}
