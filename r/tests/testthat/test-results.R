fit <- ivbounds(y ~ x | z, lipid)

test_that("the methods agree with each other", {
  table <- as.data.frame(fit)
  expect_equal(names(table)[1:6], c("target", "status", "lower", "upper", "conf.low", "conf.high"))
  expect_equal(unname(confint(fit, "ace")[1, ]), c(table$conf.low[1], table$conf.high[1]))
  expect_gt(confint(fit, "ace", level = 0.8)[, "10 %"], table$conf.low[1])
  expect_match(printed(fit), "0.3913 to 0.7793")
  expect_match(printed(summary(fit)), "References")
})

test_that("tidy and glance work", {
  skip_if_not_installed("generics")
  tidied <- generics::tidy(fit)
  expect_equal(tidied$estimate[tidied$term == "itt"], 90 / 165 - 14 / 172)
  expect_equal(generics::glance(fit)[c("nobs", "rejected")], data.frame(nobs = 337, rejected = FALSE))
})

test_that("a plot reaches the device, and leaves its settings alone", {
  file <- tempfile()
  pdf(file, compress = FALSE, useKerning = FALSE)
  margins <- par("mar")
  plot(fit)
  expect_equal(par("mar"), margins)
  dev.off()
  expect_true(any(grepl("(no effect)", readLines(file, warn = FALSE), fixed = TRUE, useBytes = TRUE)))
})

test_that("an infinite end is a number", {
  ratio <- ivbounds(counts = c(50, 0, 0, 0, 10, 0, 20, 20), target = "rr", interval = "exact")
  expect_identical(as.data.frame(ratio)$conf.high, Inf)
})

test_that("data that contradict the model give a fit that says so", {
  expect_warning(bad <- ivbounds(counts = c(90, 5, 3, 2, 5, 90, 3, 2)), "reject", class = "ivbounds_warning")
  expect_equal(as.data.frame(bad)[1, c("status", "fitted")], data.frame(status = "incompatible", fitted = TRUE))
  expect_false(anyNA(ends(bad)))
  expect_true(as.data.frame(iv_check(bad))$rejected[1])
})

test_that("errors name R's arguments and rows", {
  level <- failure(ivbounds(y ~ x | z, lipid, level = 2))
  expect_s3_class(level, "ivbounds_argument_error")
  expect_equal(level$argument, "level")
  unordered <- failure(ivbounds(y ~ x | z, transform(people, x = c("tea", "coffee")[x + 1])))
  expect_match(conditionMessage(unordered), "`x_levels`")
  expect_no_match(conditionMessage(unordered), "--|csv")
  expect_error(ivbounds(y ~ x | z, transform(lipid, n = replace(n, 6, -1)), subset = n != 0), "row 6",
               class = "ivbounds_data_error")
  expect_equal(failure(ivbounds(y ~ x, lipid))$argument, "formula")
  expect_equal(failure(ivbounds(y ~ x + n | z, lipid))$argument, "formula")
  expect_equal(failure(ivbounds(y ~ x | z, lipid, cluster = ~village))$argument, "cluster")
  expect_equal(failure(ivbounds(y ~ x | z, lipid, no_such = 1))$argument, "no_such")
  expect_equal(failure(iv_check(fit, strata = ~site))$argument, "strata")
})

test_that("a fit's data serve the further calls", {
  fit <- ivbounds(y ~ x | z, lipid, title = "Lipid", percent = TRUE, ladder = TRUE, level = 0.9)
  expect_false(as.data.frame(iv_check(fit))$rejected[1])
  curve <- as.data.frame(iv_sensitivity(fit, over = "direct-effect", points = 3))
  expect_equal(c(curve$lower[1], curve$upper[1]), lipid_bounds)
  posterior <- as.data.frame(iv_posterior(fit))
  expect_lt(abs(posterior$mean[posterior$distribution == "posterior"] - mean(lipid_bounds)), 0.1)
})

test_that("a plan expects the bounds of its trial", {
  plan <- iv_plan(compliance = 0.9, risk_untreated = 0.3, risk_treated = 0.5, replicates = 50)
  expect_equal(as.data.frame(plan)$bounds.lower[1], 0.9 * 0.5 - 0.3)
})

test_that("a diagram's query gives the trial's bounds", {
  diagram <- "dag { z -> x -> y; x <-> y }"
  labelled <- transform(people, y = factor(y, labels = c("worse", "better")))
  expect_equal(ends(iv_query(diagram, "E[y(x=1)] - E[y(x=0)]", labelled)), lipid_bounds)
  expect_match(printed(iv_graph(diagram, x = "x", y = "y")), "not identifiable")
  expect_match(printed(iv_graph("chain", "separated", x = "Z", y = "Y", given = "X")), "is d-separated")
})

test_that("a report is the same each time, and leaves no copy of the data", {
  files <- tempfile(c("a", "b"), fileext = ".docx")
  for (file in files) write_report(fit, file, digits = 2)
  expect_equal(unname(tools::md5sum(files[1])), unname(tools::md5sum(files[2])))
  document <- readLines(unzip(files[1], "word/document.xml", exdir = tempfile()), warn = FALSE)
  expect_true(any(grepl("0.39 to 0.78", document, fixed = TRUE)))
  expect_length(list.files(tempdir(), "^data$", recursive = TRUE), 0)
  expect_equal(failure(write_report(fit, "report.doc"))$argument, "file")
})
