test_that("every layout of a trial gives its bounds", {
  wide <- data.frame(z = c(0, 1, 1), x = c(0, 0, 1), well = c(14, 12, 78), ill = c(158, 52, 23))
  cells <- xtabs(n ~ x + y + z, lipid)
  expect_equal(ends(ivbounds(y ~ x | z, people)), lipid_bounds)
  expect_equal(ends(ivbounds(y ~ x | z, lipid)), lipid_bounds)
  expect_equal(ends(ivbounds(y ~ x | z, setNames(lipid, c("z", "x", "y", "k")), n = ~k)), lipid_bounds)
  expect_equal(ends(ivbounds(y ~ x | z, as.data.frame(cells))), lipid_bounds)
  expect_equal(ends(ivbounds(cells)), lipid_bounds)
  expect_equal(ends(ivbounds(y ~ x | z, prop.table(cells, "z"))), lipid_bounds)
  expect_equal(ends(ivbounds(counts = lipid$n)), lipid_bounds)
  expect_equal(ends(ivbounds(cbind(well, ill) ~ x | z, wide)), lipid_bounds)
  expect_equal(ends(ivbounds(~ x | z, wide, y_columns = ~ ill + well)), lipid_bounds)
  expect_equal(ends(ivbounds(people$y ~ I(100 * people$x >= 80) | people$z)), lipid_bounds)
})

test_that("a factor's order sets the sign", {
  expect_equal(ends(ivbounds(factor(y, 1:0, c("yes", "no")) ~ x | z, people)), -rev(lipid_bounds))
  expect_equal(ends(ivbounds(y ~ factor(x, 1:0, c("b", "a")) | z, people)), -rev(lipid_bounds))
})

test_that("a subset leaves out rows, and the arms that it empties", {
  more <- transform(rbind(people, data.frame(z = 2, x = 1, y = 0:1)), z = factor(z))
  expect_equal(ends(ivbounds(y ~ x | z, more, subset = z != 2)), lipid_bounds)
})

test_that("labels stay text", {
  labels <- c("a,\"b\" $(exit 1); 'c'", "\u226580% \u9ad8")
  trial <- data.frame("the arm" = people$z, took = factor(people$x, labels = labels), y = people$y, check.names = FALSE)
  fit <- ivbounds(y ~ took | `the arm`, trial)
  expect_equal(ends(fit), lipid_bounds)
  expect_equal(unlist(as.data.frame(fit)[1, c("reference", "treatment")], use.names = FALSE), labels)
})

test_that("haven's labels and missing codes are read", {
  skip_if_not_installed("haven")
  trial <- data.frame(z = c(people$z, 1), y = c(people$y, 1))
  trial$x <- haven::labelled_spss(c(2 - people$x, 9), c(Yes = 1, No = 2, Unknown = 9), na_values = 9,
                                  label = "Adherence")
  fit <- ivbounds(y ~ x | z, trial, missing = "drop")
  expect_equal(ends(fit), lipid_bounds)
  expect_equal(as.data.frame(fit)$treatment[1], "Yes")
  expect_equal(fit$details$data$x$label, "Adherence")

  scale <- data.frame(z = rep(0:1, each = 4), x = rep(0:1, each = 4))
  scale$y <- haven::labelled(c(0, 0, 10, 100, 10, 10, 100, 100), c(none = 0, some = 10, full = 100))
  scale$n <- 20
  expect_equal(ends(ivbounds(y ~ x | z, scale, n = ~n, y_levels = c("none", "some", "full"))), rep(55 - 27.5, 2))
})

test_that("a participant with no outcome stays in, and widens the bounds", {
  fit <- ivbounds(y ~ x | z, rbind(people, data.frame(z = c(1, NA), x = c(1, NA), y = NA)))
  expect_equal(ends(fit), c(158 / 172 + 78 / 166 - 1, 1 - 14 / 172 - 23 / 166))
  expect_equal(nobs(fit), 338)
})

test_that("strata are averaged, and groups kept apart", {
  two <- rbind(cbind(lipid, site = "a"), cbind(transform(lipid, y = 1 - y), site = "b"))
  expect_equal(ends(ivbounds(y ~ x | z, two, strata = ~site)), (lipid_bounds - rev(lipid_bounds)) / 2)
  groups <- ivbounds(y ~ x | z, two, by = "site", target = "ace")
  expect_equal(ends(groups, 2), -rev(lipid_bounds))
  expect_equal(rownames(confint(groups)), c("a, ace", "b, ace"))
  expect_equal(nobs(groups), 674)
})

test_that("a second data frame supplies its own columns", {
  apart <- ivbounds(y ~ x | z, people[c("z", "x")], outcomes = people[c("z", "y")])
  expect_lt(ends(apart)[1], lipid_bounds[1])
  expect_gt(ends(apart)[2], lipid_bounds[2])
  numbered <- cbind(people, who = seq_len(337))
  joined <- ivbounds(y ~ x | z, numbered[337:1, c("who", "y")], subjects = numbered[c("who", "z", "x")], id = ~who)
  expect_equal(ends(joined), lipid_bounds)
})
