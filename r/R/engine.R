# A job is one run of the program: its command, its options by their names in
# R, and the files that it reads. A result keeps its job, to run it again for a report.
new_job <- function(command, options = list(), files = list()) {
  list(command = command, options = options, files = files)
}

program <- function() {
  name <- if (.Platform$OS.type == "windows") "ivbounds.exe" else "ivbounds"
  path <- Sys.getenv("IVBOUNDS_PROGRAM")
  if (!nzchar(path)) path <- system.file("bin", name, package = "ivbounds")
  if (!nzchar(path)) path <- Sys.which(name)
  if (!file.exists(path)) {
    abort("The ivbounds program was not found. Install the package again, or set IVBOUNDS_PROGRAM to its path.")
  }
  path
}

# Runs a job in a folder of its own, and returns what `collect` reads from there.
run_job <- function(job, flags = character(), collect = function(folder) read_utf8(file.path(folder, "stdout"))) {
  arguments <- c(job$command, option_flags(job$options), flags)
  folder <- tempfile("ivbounds")
  dir.create(folder, mode = "0700")
  on.exit(unlink(folder, recursive = TRUE))
  for (name in names(job$files)) {
    content <- job$files[[name]]
    path <- file.path(folder, name)
    if (is.list(content)) write_columns(content, path) else writeBin(charToRaw(content), path)
  }
  writeBin(as_utf8(arguments), file.path(folder, "arguments"), useBytes = TRUE)
  status <- system2(program(), c("--call", shQuote(folder)),
                    stdout = file.path(folder, "stdout"), stderr = file.path(folder, "stderr"))
  check_rejected <- 3
  if (!status %in% c(0, check_rejected)) {
    abort_from_program(read_utf8(file.path(folder, "stderr")), status, job$files)
  }
  collect(folder)
}

# Runs a job and returns its result, as an object of the given class.
new_result <- function(job, class, warn = TRUE) {
  width <- min(max(getOption("width"), 60), 100)
  bundle <- jsonlite::parse_json(run_job(job, paste0("--bundle=", width)))
  report <- list(brief = bundle$brief, full = bundle$full, table = bundle$table, figures = bundle$figures)
  result <- structure(list(details = bundle$result, report = report, job = job), class = c(class, "iv_result"))
  for (text in if (warn) bundle$warnings) {
    warning(warningCondition(spell_arguments(text), class = "ivbounds_warning"))
  }
  result
}

# Text of no declared encoding is left alone if it is UTF-8, which R would mangle in the C locale.
as_utf8 <- function(text) {
  undeclared <- Encoding(text) == "unknown" & validUTF8(text)
  if (any(undeclared)) Encoding(text)[undeclared] <- "UTF-8"
  enc2utf8(text)
}

read_utf8 <- function(path) as_utf8(rawToChar(readBin(path, "raw", file.size(path))))
