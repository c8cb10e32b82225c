is_call_to <- function(expression, name) is.call(expression) && identical(expression[[1]], as.name(name))

formula_form <- "`formula` must have the form outcome ~ received | arm"

# Splits outcome ~ received | arm into the expressions for the flags y, x and z.
formula_roles <- function(formula, options) {
  if (!inherits(formula, "formula")) abort(paste0(formula_form, "."), "formula")
  right <- formula[[length(formula)]]
  if (is_call_to(right, "(")) right <- right[[2]]
  if (!is_call_to(right, "|") && !is.null(options$switch_time)) right <- call("|", 1, right)
  if (!is_call_to(right, "|") || (length(formula) == 2 && is.null(options$y_columns))) {
    abort(paste0(formula_form, "."), "formula")
  }
  received <- if (!identical(right[[2]], 1)) summands(right[[2]], "formula")
  if (length(received) > 1) {
    abort(paste0(formula_form, ", with one treatment; give covariates in `adjust` or `strata`."), "formula")
  }
  list(y = if (length(formula) == 3) list(formula[[2]]), x = received, z = summands(right[[3]], "formula"))
}

# Lists the terms of a + b. As in any model formula, arithmetic needs I().
summands <- function(expression, argument) {
  operator <- if (is.call(expression)) deparse1(expression[[1]]) else ""
  if (operator %in% c("+", ":") && length(expression) == 3) {
    return(c(summands(expression[[2]], argument), summands(expression[[3]], argument)))
  }
  if (operator %in% c("*", "-", "/", "^", "|") || identical(expression, quote(.))) {
    abort(sprintf("`%s` cannot use %s; join columns with +, and put arithmetic in I().",
                  argument, deparse1(expression)), argument)
  }
  list(expression)
}

# Reads an argument such as ~ site + sex, or c("site", "sex").
column_terms <- function(value, argument) {
  if (is.character(value) && all(nzchar(value)) && !anyDuplicated(value)) return(lapply(value, as.name))
  if (!inherits(value, "formula") || length(value) != 2) abort_not_columns(argument)
  summands(value[[2]], argument)
}

abort_not_columns <- function(argument) {
  abort(sprintf("`%s` must name columns, as in %1$s = ~column or %1$s = \"column\".", argument), argument)
}

# The name of a term in the report.
term_name <- function(expression) {
  wrappers <- c("I", "(", "factor", "ordered", "as.factor", "as_factor", "relevel", "as.numeric", "as.integer")
  while (is.call(expression) && length(expression) > 1 && deparse1(expression[[1]]) %in% wrappers) {
    expression <- expression[[2]]
  }
  as_utf8(if (is.name(expression)) as.character(expression) else deparse1(expression))
}

evaluate_term <- function(expression, frame, environment, argument) {
  if (is_call_to(expression, "Surv") && !exists("Surv", environment, mode = "function")) {
    expression[[1]] <- quote(survival::Surv)
  }
  tryCatch(eval(expression, frame, environment), error = function(cause) {
    abort(sprintf("In `%s`, %s cannot be found or computed: %s", argument, deparse1(expression),
                  conditionMessage(cause)), argument)
  })
}

# Returns the columns that a term stands for, as a list of lists: by flag, and then by name.
term_columns <- function(flag, expression, values, argument) {
  one <- function(name, values) structure(list(values), names = name)
  if (flag == "y" && inherits(values, "Surv")) {
    if (attr(values, "type") != "right") abort("In `formula`, Surv() must be of right-censored times.", "formula")
    names <- part_names(expression, c("time", "event"))
    return(list(time = one(names[1], unclass(values)[, 1]), status = one(names[2], unclass(values)[, 2])))
  }
  if (flag == "y" && is.matrix(values) && ncol(values) == 2) {
    # As in glm(), the first column counts the events.
    names <- part_names(expression, c("events", "others"))
    return(list(y_columns = c(one(names[2], values[, 2]), one(names[1], values[, 1]))))
  }
  if (!is_column(values)) {
    abort(sprintf("In `%s`, %s is not one column of values.", argument, deparse1(expression)), argument)
  }
  # Arithmetic keeps the label of its first operand, which no longer describes it.
  if (is_call_to(expression, "I")) attr(values, "label") <- NULL
  one(flag, one(term_name(expression), values))
}

# Names the two columns of Surv(a, b) or cbind(a, b), if they are plain variables given in order.
part_names <- function(expression, defaults) {
  parts <- if (is.call(expression) && length(expression) == 3) as.list(expression)[-1]
  if (is.null(parts) || !is.null(names(parts))) return(defaults)
  unname(ifelse(vapply(parts, is.name, NA), vapply(parts, term_name, ""), defaults))
}
