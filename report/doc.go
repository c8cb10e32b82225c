// Package report words each kind of result once, as a document of blocks.
//
// A function such as [Analysis] decides what is said and in what order, and
// [Write] lays the blocks out in any format, so the formats cannot
// disagree. Nothing here computes a statistic or writes markup.
package report
