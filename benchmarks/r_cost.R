# Times ivbounds() against the bare command on the same rows, taking turns so that both see the same load.
# Usage, with the package installed: Rscript benchmarks/r_cost.R
library(ivbounds)
program <- system.file("bin", "ivbounds", package = "ivbounds")

# CPU time in ms, of this process and its children.
cpu <- function(code) 1000 * sum(system.time(code, gcFirst = FALSE)[c(1, 2, 4, 5)])

cost <- function(rows, other_columns, calls = 20, rounds = 5) {
  arm <- rbinom(rows, 1, 0.5)
  took <- rbinom(rows, 1, 0.1 + 0.7 * arm)
  trial <- data.frame(arm = factor(arm, labels = c("placebo", "drug")), took, well = rbinom(rows, 1, 0.3 + 0.2 * took))
  for (i in seq_len(other_columns)) {
    trial[[paste0("v", i)]] <- switch(i %% 3 + 1, rnorm(rows), round(rnorm(rows, 60, 9)), sample(letters, rows, TRUE))
  }
  file <- tempfile(fileext = ".csv")
  write.csv(trial, file, row.names = FALSE)
  # One shell runs all the bare calls, so that they do not pay for starting from R.
  bare <- sprintf("for i in $(seq %d); do %s analyze %s --z arm --x took --y well >/dev/null; done",
                  calls, shQuote(program), shQuote(file))
  times <- rowSums(replicate(rounds, c(
    cpu(system(bare)),
    cpu(for (i in seq_len(calls)) ivbounds(well ~ took | arm, trial))
  ))) / (calls * rounds)
  data.frame(rows, columns = ncol(trial), command_ms = times[1], r_ms = times[2], ratio = times[2] / times[1])
}

set.seed(1)
print(rbind(cost(300, 0), cost(2000, 0), cost(25000, 0), cost(300, 45), cost(2000, 45), cost(25000, 12, 5)), digits = 3)
