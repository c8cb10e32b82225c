#!/usr/bin/env bash
# Checks and lints the R package, and fails on any note. Needs Go, and R with lintr and what DESCRIPTION lists.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cd "$stage"
mkdir library
export LANG=C.UTF-8 R_LIBS=$stage/library${R_LIBS:+:$R_LIBS}

# Installing from the clone builds the program, which the checks of the bare source package then use.
R CMD INSTALL --library=library "$root/r"
export IVBOUNDS_PROGRAM=$stage/library/ivbounds/bin/ivbounds
R CMD build "$root/r"

# An empty repository keeps R from looking up CRAN's list of packages.
mkdir -p repository/src/contrib
touch repository/src/contrib/PACKAGES
echo "options(repos = c(CRAN = 'file://$stage/repository'))" >Rprofile
R_PROFILE_USER=$stage/Rprofile _R_CHECK_TESTS_NLINES_=0 R CMD check --no-manual --no-build-vignettes ivbounds_*.tar.gz
grep -a '^\[ FAIL' ivbounds.Rcheck/tests/testthat.Rout
grep -qx 'Status: OK' ivbounds.Rcheck/00check.log

cd "$root"
Rscript -e 'options(lintr.linter_file = normalizePath("r/.lintr"))' \
	-e 'lints <- c(lintr::lint_package("r"), lintr::lint_dir("benchmarks"))' \
	-e 'for (lint in lints) print(lint)' -e 'quit(status = length(lints) > 0)'
