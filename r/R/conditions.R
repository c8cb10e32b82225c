abort <- function(message, argument = character(), class = "ivbounds_argument_error") {
  if (length(argument) == 0 && missing(class)) class <- NULL
  stop(errorCondition(message, argument = argument, class = c(class, "ivbounds_error")))
}

abort_from_program <- function(stderr, status, files) {
  message <- sub("^ivbounds: ", "", sub("\nRun '.* --help' for usage.\n$", "", stderr))
  message <- trimws(gsub("\"(--[a-z-]+)\" flag", "\\1", sub("^unknown flag:", "there is no argument", message)))
  if (!nzchar(message)) message <- sprintf("the ivbounds program stopped with status %d", status)
  message <- with_frame_rows(message, files)
  flags <- regmatches(message, gregexpr(flag_pattern, message, perl = TRUE))[[1]]
  bad_usage <- 2
  message <- with_column_formulas(message, unlist(lapply(files, names)))
  abort(spell_arguments(message), unique(argument_names(flags)),
        if (status == bad_usage) "ivbounds_argument_error" else "ivbounds_data_error")
}

# Names the data frame that a message starts with as an argument, and numbers its rows as before any subset.
with_frame_rows <- function(message, files) {
  name <- sub("[,: ].*", "", message)
  if (!is.list(files[[name]])) return(message)
  rows <- attr(files[[name]], "rows")
  if (!is.null(rows)) {
    found <- gregexpr("(?<=\\brow )[0-9]+", message, perl = TRUE)
    regmatches(message, found) <- lapply(regmatches(message, found), function(numbers) rows[as.integer(numbers)])
  }
  sub(name, sprintf("`%s`", name), message, fixed = TRUE)
}

# Rewrites advice such as "--cluster village" as cluster = ~village.
with_column_formulas <- function(message, columns) {
  found <- gregexpr("--(cluster|strata|by|id|n) [\\w.]*\\w", message, perl = TRUE)
  regmatches(message, found) <- lapply(regmatches(message, found), function(advice) {
    ifelse(sub(".* ", "", advice) %in% columns, sub("--(.*) (.*)", "`\\1 = ~\\2`", advice), advice)
  })
  message
}

flag_pattern <- "(?<![^\\s(\"'])--[a-z]+(-[a-z]+)*"

# The flags that the package fills in from the formula.
formula_flags <- c(z = "the arm", x = "the treatment", y = "the outcome", time = "Surv()", status = "Surv()",
                   censor = "Surv()", events = "cbind()", total = "cbind()")

argument_names <- function(flags) {
  flags <- substring(flags, 3)
  names <- chartr("-", "_", flags)
  names[flags %in% names(formula_flags)] <- "formula"
  renamed <- match(flags, renamed_flags)
  ifelse(is.na(renamed), names, names(renamed_flags)[renamed])
}

# Rewrites the flags in the program's words as R's arguments.
spell_arguments <- function(text) {
  text <- gsub("--[zxy] '([^']*)'", "I(\\1) in `formula`", text)
  text <- gsub("--format\\s+csv", "as.data.frame()", text)
  found <- gregexpr(flag_pattern, text, perl = TRUE)
  regmatches(text, found) <- lapply(regmatches(text, found), function(flags) {
    part <- formula_flags[substring(flags, 3)]
    paste0(ifelse(is.na(part), "", paste(part, "in ")), sprintf("`%s`", argument_names(flags)))
  })
  text
}
