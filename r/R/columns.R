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

# Writes columns in the form that the program reads, which input/internal/records/frame.go describes.
# Their attribute "rows", if there is one, chooses the rows.
write_columns <- function(columns, path) {
  connection <- file(path, "wb")
  on.exit(close(connection))
  put <- function(values) writeBin(values, connection, endian = "little", useBytes = TRUE)
  put_texts <- function(texts) {
    put(length(texts))
    put(replace(as_text(texts), is.na(texts), ""))
  }
  rows <- attr(columns, "rows")
  put("ivbounds R frame")
  put(c(length(columns), if (is.null(rows)) max(lengths(columns), 0L) else length(rows)))
  for (i in seq_along(columns)) {
    label <- attr(columns[[i]], "label", exact = TRUE)
    put_texts(c(names(columns)[i], if (is_string(label)) label else ""))
    codes <- value_labels(columns[[i]])
    put_texts(codes)
    put_texts(names(codes))
    values <- plain_values(columns[[i]])
    if (!is.null(rows)) values <- values[rows]
    if (is.numeric(values)) {
      put_texts(NULL)
      put(as.double(values))
    } else {
      distinct <- if (is.factor(values)) levels(values) else unique(values)
      put_texts(c(as.character(distinct), "")) # never empty, which would mean numbers
      put(if (is.factor(values)) as.integer(values) else match(values, distinct))
    }
  }
}

as_text <- function(values) if (is.numeric(values)) sprintf("%.15g", values) else as_utf8(as.character(values))

# haven's value labels, in the order of their codes, without those of missing values.
value_labels <- function(column) {
  codes <- attr(column, "labels", exact = TRUE)
  if (is.null(names(codes)) || is.factor(column)) return(NULL)
  codes <- codes[!is_missing_code(codes, column)]
  codes[order(codes, method = "radix")]
}

# A column without haven's class, and with NA for the codes that SPSS declares to be missing.
plain_values <- function(column) {
  if (!inherits(column, c("haven_labelled", "difftime"))) return(column)
  values <- as.vector(unclass(column))
  replace(values, is_missing_code(values, column), NA)
}

is_missing_code <- function(codes, column) {
  range <- attr(column, "na_range", exact = TRUE)
  in_range <- if (is.null(range)) FALSE else codes >= range[1] & codes <= range[2]
  is.na(codes) | in_range | codes %in% attr(column, "na_values", exact = TRUE)
}

# The columns that the analysis does not name still go to the program, which looks
# among them for counts, repeated participants and clusters that were overlooked.
with_other_columns <- function(columns, frame) {
  names <- tolower(names(frame))
  other <- vapply(frame, is_column, NA) & !names %in% c(tolower(names(columns)), "", NA) & !duplicated(names)
  if (length(columns) > 0) other <- other & lengths(frame) == length(columns[[1]])
  c(columns, frame[other])
}
