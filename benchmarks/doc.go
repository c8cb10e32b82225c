// Package benchmarks measures speed, each figure beside a baseline from the same
// run. The script "run" in this folder prints them all as one table.
package benchmarks
