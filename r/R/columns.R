# Turns a data frame, or a table of counts, into a list of plain columns.
as_frame <- function(data, argument) {
  if (inherits(data, "ftable") || (is.array(data) && is.numeric(data) && !is.null(names(dimnames(data))))) {
    return(structure(as.list(as.data.frame(as.table(data))), cells = "Freq"))
  }
  if (!is.list(data) || is.null(names(data))) {
    abort(sprintf("`%s` must be a data frame, or a table whose dimensions have names.", argument), argument)
  }
  as.list(data)
}

is_column <- function(values) is.atomic(values) && !is.null(values) && NCOL(values) == 1

# Applies haven's value labels and SPSS's missing codes. A column becomes a factor, in the
# order of its codes, only if every value has a label: a scale with named ends stays numbers.
resolve_labels <- function(values, as_numbers = FALSE) {
  labels <- attr(values, "labels", exact = TRUE)
  if (is.factor(values) || (is.null(labels) && !inherits(values, "haven_labelled"))) return(values)
  codes <- as.vector(unclass(values))
  codes[is_missing_code(codes, values)] <- NA
  labels <- labels[!is_missing_code(labels, values)]
  if (is.numeric(labels)) labels <- sort(labels)
  if (as_numbers || length(labels) == 0 || !all(codes %in% c(labels, NA))) return(codes)
  factor(codes, levels = labels, labels = names(labels))
}

is_missing_code <- function(codes, column) {
  range <- attr(column, "na_range", exact = TRUE)
  in_range <- if (is.null(range)) FALSE else codes >= range[1] & codes <= range[2]
  is.na(codes) | in_range | codes %in% attr(column, "na_values", exact = TRUE)
}

# Writes columns in the binary form that cmd/ivbounds/client_columns.go describes.
write_columns <- function(columns, path) {
  connection <- file(path, "wb")
  on.exit(close(connection))
  put <- function(values) writeBin(values, connection, endian = "little", useBytes = TRUE)
  put(c(length(columns), max(lengths(columns), 0L)))
  for (i in seq_along(columns)) {
    values <- columns[[i]]
    put(as_utf8(names(columns)[i]))
    if (is.numeric(values) || inherits(values, "difftime")) {
      put(-1L)
      put(as.double(values))
    } else {
      labels <- if (is.factor(values)) levels(values) else unique(values)
      put(length(labels))
      put(replace(as_utf8(as.character(labels)), is.na(labels), "NA"))
      put(if (is.factor(values)) as.integer(values) else match(values, labels))
    }
  }
}

# The columns that the analysis does not name still go to the program, which looks
# among them for counts, repeated participants and clusters that were overlooked.
with_other_columns <- function(columns, frame) {
  names <- tolower(names(frame))
  other <- vapply(frame, is_column, NA) & !names %in% c(tolower(names(columns)), "", NA) & !duplicated(names)
  if (length(columns) > 0) other <- other & lengths(frame) == length(columns[[1]])
  c(columns, lapply(frame[other], resolve_labels, as_numbers = TRUE))
}
