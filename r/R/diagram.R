iv_query <- function(model, query, data = NULL, ..., experiment = NULL) {
  if (missing(query) || !is_string(query) || startsWith(query, "-")) {
    abort("`query` must be one question that does not start with a minus, such as \"E[Y(X=1)]\".", "query")
  }
  job <- with_model(new_job("query", named_options(...)), model)
  job$command <- c(job$command, query)
  if (!is.null(experiment) && (is.data.frame(experiment) || is.null(names(experiment)))) {
    abort("`experiment` must be a list of data frames, named by what each randomised: list(X = trial).", "experiment")
  }
  for (i in seq_along(experiment)) {
    file <- sprintf("experiment%d", i)
    job <- with_diagram_data(job, experiment[[i]], "experiment", file)
    job$options$experiment <- c(job$options$experiment, paste0(names(experiment)[i], "=", file))
  }
  new_result(with_diagram_data(job, data), "iv_query")
}

iv_graph <- function(model, question = "identify", ..., x = NULL, y = NULL, data = NULL) {
  questions <- c("identify", "adjust", "instruments", "implications", "separated", "counterfactuals")
  if (!is_string(question) || !question %in% questions) {
    abort(paste0("`question` must be one of ", toString(dQuote(questions, FALSE)), "."), "question")
  }
  job <- with_model(new_job(c("graph", question), named_options(...)), model)
  if (question != "separated") {
    job <- with_options(job, list(x = x, y = y))
  } else if (is.character(x) && is.character(y)) {
    job$command <- c(job$command, paste(x, collapse = ","), paste(y, collapse = ","))
  } else {
    abort("`x` and `y` must name the two sets of variables.", c("x", "y"))
  }
  new_result(with_diagram_data(job, data), "iv_graph", warn = FALSE)
}

# Adds a model given as its text, a dagitty object, a file, or the name of an example.
with_model <- function(job, model) {
  if (!is.character(model) || length(model) == 0 || anyNA(model)) {
    abort("`model` must be text such as \"dag { Z -> X -> Y; X <-> Y }\", a file, or an example's name.", "model")
  }
  text <- paste(as_utf8(as.vector(model)), collapse = "\n")
  name <- "(text)"
  if (!grepl("[{<>=~\n]", text) || utils::file_test("-f", text)) {
    name <- if (!file.exists(text) || grepl("^\\w.*\\.(dag|scm)$", basename(text))) basename(text) else "model"
    text <- if (utils::file_test("-f", text)) read_utf8(text) else tryCatch(
      example_text(text),
      ivbounds_error = function(cause) abort(sprintf("`model` is %s, which is no file and no example.", text), "model")
    )
  }
  job$files[[name]] <- text
  job$command <- c(job$command, name)
  job
}

# Adds data on a diagram's variables, with the order of each that is a factor.
with_diagram_data <- function(job, data, argument = "data", file = "data") {
  if (is.null(data)) return(job)
  frame <- as_frame(data, argument)
  columns <- Filter(is_column, frame)
  uncommented <- gsub("(#|//)[^\n]*", "", job$files[[1]])
  words <- regmatches(uncommented, gregexpr("\"[^\"]*\"|[[:alnum:]_.]+", uncommented))[[1]]
  ordered <- Filter(is.factor, columns[tolower(names(columns)) %in% tolower(gsub("\"", "", words))])
  orders <- vapply(ordered, function(values) comma_list(as_utf8(levels(values))), "")
  settled <- sub("=.*", "", job$options[["levels"]])
  job$options$levels <- c(job$options[["levels"]], sprintf("%s=%s", names(orders), orders)[!names(orders) %in% settled])
  job$options <- with_table_cells(job$options, frame)
  for (flag in intersect(c("n", "p"), names(job$options))) {
    job$options[[flag]] <- term_name(column_terms(job$options[[flag]], flag)[[1]])
  }
  job$files[[file]] <- columns
  if (argument == "data") job$options$data <- file
  job
}
