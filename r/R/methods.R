print.iv_result <- function(x, ...) {
  print_text(x$report$brief)
  invisible(x)
}

summary.iv_result <- function(object, ...) structure(list(text = object$report$full), class = "iv_summary")

print.iv_summary <- function(x, ...) {
  print_text(x$text)
  invisible(x)
}

print_text <- function(text) {
  # Where the locale has no box-drawing characters, R would spell each out as <U+2500>.
  if (!l10n_info()[["UTF-8"]]) text <- chartr("\u2500\u2588\u25cf\u251c\u2524\u252c\u250a", "-#o||+:", text)
  cat(spell_arguments(text))
}

as.data.frame.iv_result <- function(x, ...) {
  broom_names <- c(interval_lower = "conf.low", interval_upper = "conf.high", interval_method = "conf.method",
                   p_value = "p.value")
  text_columns <- c("label", "treatment", "reference", "query", "status", "interval_method", "violated", "error")
  logical_columns <- c("assumed", "holds", "rejected")
  columns <- lapply(x$report$table, function(column) {
    cells <- strsplit(column$cells, "\n", fixed = TRUE)[[1]]
    cells[!nzchar(cells)] <- NA
    if (column$name %in% text_columns) return(cells)
    if (!column$numeric && column$name %in% logical_columns && all(cells %in% c("true", "false", NA))) {
      return(as.logical(cells))
    }
    if (column$numeric) as.numeric(cells) else cells
  })
  names <- vapply(x$report$table, `[[`, "", "name")
  names(columns) <- ifelse(names %in% names(broom_names), broom_names[names], chartr("_ ", "..", names))
  with_fitted_bounds(list2DF(columns))
}

# Where no population fits the data, the bounds shown are those of the best fit, and `fitted` says so.
with_fitted_bounds <- function(table) {
  if (is.null(table$fitted.lower)) return(table)
  fitted <- is.na(table$lower) & !is.na(table$fitted.lower)
  table$lower[fitted] <- table$fitted.lower[fitted]
  table$upper[fitted] <- table$fitted.upper[fitted]
  table[c("fitted.lower", "fitted.upper")] <- NULL
  table$fitted <- fitted
  first <- intersect(c("group", "target", "status", "lower", "upper", "conf.low", "conf.high", "fitted"), names(table))
  table[union(first, names(table))]
}

as.data.frame.ivbounds <- function(x, ..., section = "bounds") {
  table <- as.data.frame.iv_result(x)
  if (is.null(table$section)) return(table)
  sections <- union(c("bounds", "estimates", "checks", "compliance", "ladder", "strata"), table$section)
  if (!is.character(section) || !all(section %in% sections)) {
    abort(paste0("`section` must be among ", toString(dQuote(sections, FALSE)), "."), "section")
  }
  table <- table[table$section %in% section, ]
  if (identical(section, "bounds")) table[c("section", "label", "estimate", "p.value", "participants")] <- NULL
  row.names(table) <- NULL
  table
}

# Names each row by its target, and by its treatments or arms if the target has several rows.
row_terms <- function(table) {
  term <- ifelse(is.na(table$query), table$target, table$query)
  which <- ifelse(is.na(table$reference), table$treatment, paste(table$treatment, "vs", table$reference))
  if (!is.null(table$label)) which <- ifelse(table$section != "bounds" & !is.na(table$label), table$label, which)
  key <- paste(table$group, term)
  ifelse(key %in% key[duplicated(key)] & !is.na(which), paste0(term, ": ", which), term)
}

confint.ivbounds <- function(object, parm, level = NULL, ...) {
  if (is.null(level)) level <- fit_level(object)
  if (!isTRUE(level == fit_level(object))) {
    object <- new_result(with_options(object$job, list(level = level)), class(object)[1], warn = FALSE)
  }
  table <- as.data.frame(object)
  terms <- if (is.null(table$group)) row_terms(table) else paste0(table$group, ", ", row_terms(table))
  ends <- paste(format(100 * c(1 - level, 1 + level) / 2, trim = TRUE, digits = 3), "%")
  intervals <- matrix(c(table$conf.low, table$conf.high), ncol = 2, dimnames = list(terms, ends))
  if (missing(parm)) return(intervals)
  if (is.character(parm)) {
    if (!all(parm %in% c(terms, table$target))) abort(paste0("`parm` must be among ", toString(terms), "."), "parm")
    parm <- unlist(lapply(parm, function(name) which(terms == name | table$target == name)))
  }
  intervals[parm, , drop = FALSE]
}

confint.iv_query <- confint.ivbounds

fit_level <- function(fit) {
  level <- fit$job$options[["level"]]
  if (is.null(level)) return(0.95)
  if (is.character(level)) as.numeric(sub("%$", "e-2", level)) else level
}

nobs.ivbounds <- function(object, ...) sum(glance_fit(object)$nobs, na.rm = TRUE)

tidy_result <- function(x, ...) as.data.frame(x)

tidy_fit <- function(x, ...) {
  table <- as.data.frame.iv_result(x)
  if (!is.null(table$section)) {
    table <- table[grepl("^(bounds|estimates)", table$section), ]
    # The estimates of a second target have a section such as estimates-rmst.
    table$target <- paste0(table$target, sub("^[a-z]+", "", table$section))
    row.names(table) <- NULL
  }
  table$term <- row_terms(table)
  wanted <- c("group", "term", "status", "estimate", "lower", "upper", "conf.low", "conf.high", "fitted")
  if (is.null(table$group)) wanted <- c(wanted, "p.value")
  table[intersect(wanted, names(table))]
}

glance_fit <- function(x, ...) {
  table <- as.data.frame(x)
  if (!is.null(table$group)) {
    first <- table[!duplicated(table$group), ]
    return(data.frame(group = first$group, nobs = first$participants, status = first$status, p.value = first$p.value))
  }
  assumed <- Filter(function(check) isTRUE(check$assumed), x$details$checks)
  p_values <- unlist(lapply(assumed, `[[`, "p_value"))
  data.frame(
    nobs = x$details$data$participants, missing = x$details$data$missing, excluded = x$details$data$excluded,
    status = table$status[1], p.value = if (is.null(p_values)) NA_real_ else min(p_values),
    rejected = any(vapply(assumed, function(check) isTRUE(check$rejected), NA)),
    conf.level = fit_level(x), conf.method = table$conf.method[1]
  )
}
