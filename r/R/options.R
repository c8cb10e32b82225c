# An argument is the program's flag with underscores for hyphens, except for these.
renamed_flags <- c(weights = "weight")

# Flags that are given once for each value. The others take a list with commas.
repeated_flags <- c("assume", "target", "query", "prior", "where", "blank", "levels", "experiment",
                    "z", "strata", "by", "adjust", "given")

# Flags whose place the package takes.
reserved_flags <- c(
  output = "use write_report()", format = "use write_report()", plot = "use plot() or write_report()",
  help = "see ?ivbounds", bundle = "set options(width)"
)

# Checks that the arguments in `...` have names.
named_options <- function(...) {
  options <- list(...)
  if (length(options) > 0 && (is.null(names(options)) || !all(nzchar(names(options))))) {
    abort("Every further argument needs a name, as in `assume = \"monotone\"`.", "...")
  }
  options
}

# Replaces or adds options. NULL removes one.
with_options <- function(job, options) {
  job$options[names(options)] <- options
  job
}

option_flags <- function(options) {
  options <- options[lengths(options) > 0]
  unlist(Map(option_flag, names(options), options), use.names = FALSE)
}

option_flag <- function(name, value) {
  flag <- if (name %in% names(renamed_flags)) renamed_flags[[name]] else chartr("_", "-", name)
  if (flag %in% names(reserved_flags)) {
    abort(sprintf("There is no argument `%s`; %s.", name, reserved_flags[[flag]]), name)
  }
  if (!is.atomic(value) || anyNA(value)) {
    abort(sprintf("`%s` must be numbers, text, TRUE or FALSE, with no NA.", name), name)
  }
  paste0("--", flag, "=", flag_values(flag, value))
}

flag_values <- function(flag, value) {
  text <- as_text(value)
  if (flag == "timeout" && is.numeric(value)) text <- paste0(text, "s")
  if (flag %in% c("blank", "cost", "na") && !is.null(names(value))) text <- paste0(as_utf8(names(value)), "=", text)
  if (length(text) > 1 && !flag %in% repeated_flags) comma_list(text) else text
}

comma_list <- function(text) {
  awkward <- grepl("[\",\r\n]", text, useBytes = TRUE)
  text[awkward] <- paste0("\"", gsub("\"", "\"\"", text[awkward], fixed = TRUE), "\"")
  paste(text, collapse = ",")
}
