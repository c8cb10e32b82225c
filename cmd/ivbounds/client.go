package main

import (
	"encoding/json"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/report/page"
)

// This file serves the R package, which is released with the program. Nothing in it is for users.

// enterCall handles "ivbounds --call FOLDER". It moves to the folder and takes
// the real arguments from its file "arguments", where each ends with a NUL. So
// no label passes through a shell or a locale, and no report names a temporary folder.
func enterCall() error {
	if len(os.Args) != 3 || os.Args[1] != "--call" {
		return nil
	}
	if err := os.Chdir(os.Args[2]); err != nil {
		return err
	}
	arguments, err := os.ReadFile("arguments")
	os.Args = append(os.Args[:1], strings.Split(strings.TrimSuffix(string(arguments), "\x00"), "\x00")...)
	return err
}

// formatBundle is a result's JSON together with its [page.Bundle], from one run of the analysis.
const formatBundle format = "bundle"

// addBundleFlag adds --bundle WIDTH, which chooses formatBundle with text of that many columns.
func (o *output) addBundleFlag(cmd *cobra.Command) {
	cmd.Flags().IntVar(&o.bundleWidth, "bundle", 0, "")
	cmd.Flags().Lookup("bundle").Hidden = true
}

func (o *output) emitBundle(result any, d *page.Document) error {
	bundle, err := page.NewBundle(d, page.Options{Digits: &o.digits, Width: o.bundleWidth})
	if err != nil {
		return err
	}
	return o.stream(func(w io.Writer) error {
		return json.NewEncoder(w).Encode(struct {
			*page.Bundle
			Result any `json:"result"`
		}{bundle, result})
	})
}
