library(testthat)
library(ivbounds)

test_check("ivbounds")
