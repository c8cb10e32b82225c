test_that("copies of a participant in one cluster add no information", {
  copies <- cbind(people, village = seq_len(337))[rep(seq_len(337), 4), ]
  width <- function(...) diff(confint(ivbounds(y ~ x | z, ..., target = "mean"))[1, ])
  expect_gt(width(copies, cluster = ~village), 1.5 * width(copies[1:3]))
})

test_that("weights change the population", {
  weighted <- transform(people, w = ifelse(y == 1, 3, 1))
  fit <- ivbounds(y ~ x | z, weighted, weights = ~w, target = "mean")
  expect_equal(ends(fit), rep(3 * 14 / (3 * 14 + 158), 2), tolerance = 0.02)
})

test_that("covariates that predict nothing leave the bounds much as they were", {
  fit <- ivbounds(y ~ x | z, transform(people, age = 40 + seq_len(337) %% 31, sex = factor(seq_len(337) %% 2)),
                  adjust = ~ age + sex, target = "ace")
  expect_equal(as.data.frame(fit)$status, "estimate")
  expect_equal(ends(fit), lipid_bounds, tolerance = 0.1)
})

test_that("a measured outcome is bounded on its own scale", {
  trial <- data.frame(z = rep(0:1, each = 40), x = rep(0:1, c(50, 30)), score = seq(0.5, 40, 0.5) %% 7)
  fit <- ivbounds(score ~ x | z, trial, y_range = c(0, 100), target = "mean")
  treated <- sum(trial$score[trial$x == 1]) / 40
  expect_equal(ends(fit, 2), treated + c(0, 25))
})

test_that("with full compliance, survival is that of Kaplan and Meier", {
  skip_if_not_installed("survival")
  trial <- transform(survival::veteran, arm = trt - 1, took = trt - 1)[c("time", "status", "arm", "took")]
  fit <- ivbounds(Surv(time, status) ~ took | arm, trial, horizon = 100, target = "ace")
  curves <- summary(survival::survfit(survival::Surv(time, status) ~ arm, trial), times = 100)
  expect_equal(ends(fit), rep(diff(curves$surv), 2), tolerance = 1e-6)

  expect_match(fit$report$figures[[1]]$drawing, "Number at risk")

  trial$crossed <- ifelse(seq_len(137) %% 10 == 0, trial$time / 2, NA)
  switched <- ivbounds(Surv(time, status) ~ arm, trial, switch_time = ~crossed, horizon = 100, target = "ace")
  expect_gt(diff(ends(switched)), 0)
})
