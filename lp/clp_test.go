//go:build clp && cgo

package lp_test

const builtWithCLP = true
