// Package report words each kind of result once, as a document of blocks.
//
// It decides what is said and in what order. Package page rounds the numbers
// and lays the blocks out as text, Markdown, HTML or CSV, so the formats cannot
// disagree. Nothing here computes a statistic or writes markup.
package report
