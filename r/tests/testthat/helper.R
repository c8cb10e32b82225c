# The Lipid trial of Balke and Pearl (1997), as counts and as participants.
lipid <- data.frame(z = rep(0:1, each = 4), x = c(0, 0, 1, 1), y = 0:1, n = c(158, 14, 0, 0, 52, 12, 23, 78))
people <- lipid[rep(1:8, lipid$n), 1:3]

# Its bounds on the average effect, from the terms of their formula that bind.
lipid_bounds <- c(158 / 172 + 78 / 165 - 1, 1 - 14 / 172 - 23 / 165)

ends <- function(result, row = 1) unname(unlist(as.data.frame(result)[row, c("lower", "upper")]))

printed <- function(result) gsub("\\s+", " ", paste(utils::capture.output(print(result)), collapse = " "))

failure <- function(call) tryCatch(call, ivbounds_error = identity)
