ivbounds <- function(formula = NULL, data = NULL, ..., subset = NULL, n = NULL, strata = NULL, cluster = NULL,
                     weights = NULL, adjust = NULL, by = NULL, horizon = NULL, assume = NULL, target = NULL,
                     query = NULL, contrast = NULL, margin = NULL, level = NULL) {
  here <- environment()
  design <- sapply(c("n", "strata", "cluster", "weights", "adjust", "by"), simplify = FALSE, function(name) {
    tryCatch(get(name, here), error = function(cause) abort_not_columns(name))
  })
  questions <- mget(c("horizon", "assume", "target", "query", "contrast", "margin", "level"), here)
  options <- c(design, questions, named_options(...))
  new_result(trial_job("analyze", formula, data, options, substitute(subset), parent.frame()), "ivbounds")
}

iv_check <- function(x = NULL, data = NULL, ..., subset = NULL) {
  job <- further_job("check", x, data, named_options(...), substitute(subset), parent.frame())
  new_result(job, "iv_check", warn = FALSE)
}

iv_sensitivity <- function(x = NULL, data = NULL, ..., over, subset = NULL) {
  if (missing(over)) abort("`over` must say what to vary, as in over = \"defiers\".", "over")
  options <- c(list(over = over), named_options(...))
  job <- further_job("sensitivity", x, data, options, substitute(subset), parent.frame(),
                     keep = c("target", "query", "contrast", "margin", "level", "interval", "percent"))
  new_result(job, "iv_sensitivity")
}

iv_posterior <- function(x = NULL, data = NULL, ..., subset = NULL) {
  job <- further_job("posterior", x, data, named_options(...), substitute(subset), parent.frame(),
                     keep = c("target", "query", "contrast", "margin", "level", "percent"))
  new_result(job, "iv_posterior")
}

iv_plan <- function(..., model = NULL) {
  job <- new_job("plan", named_options(...))
  new_result(if (is.null(model)) job else with_model(job, model), "iv_plan")
}

iv_example <- function(name) {
  if (missing(name)) {
    cat(sub("ivbounds example NAME", "iv_example(NAME)", run_job(new_job("example")), fixed = TRUE))
    return(invisible())
  }
  text <- example_text(name)
  is_table <- grepl("^[[:alnum:]_]+(,[[:alnum:]_]+)+\n", text)
  if (is_table) utils::read.csv(text = text) else text
}

example_text <- function(name) {
  if (!is_string(name)) abort("`name` must be the name of one example.", "name")
  run_job(new_job(c("example", "--", name)))
}

is_string <- function(value) is.character(value) && length(value) == 1 && !is.na(value)

write_report <- function(x, file, ...) {
  if (!inherits(x, "iv_result")) abort("`x` must be a result, such as that of ivbounds().", "x")
  formats <- c("docx", "rtf", "html", "md", "txt", "csv", "json", "tex")
  pictures <- c("png", "svg", "pdf")
  extension <- if (is_string(file)) tolower(tools::file_ext(file)) else ""
  if (!extension %in% c(formats, pictures)) {
    abort(paste0("`file` must end in one of ", toString(paste0(".", c(formats, pictures))), "."), "file")
  }
  if (!dir.exists(dirname(file)) || dir.exists(file)) abort(sprintf("`file` cannot be written at %s.", file), "file")
  name <- paste0("report.", extension)
  flag <- paste0(if (extension %in% pictures) "--plot=" else "--output=", name)
  run_job(with_options(x$job, named_options(...)), flag, function(folder) {
    # A draft beside the file lets it appear whole or not at all.
    draft <- tempfile(".ivbounds", dirname(file))
    on.exit(unlink(draft))
    if (!file.copy(file.path(folder, name), draft) || !file.rename(draft, file)) {
      abort(sprintf("`file` cannot be written at %s. Is it open in another program?", file), "file")
    }
  })
  invisible(file)
}
