package plain

import "testing"

func TestLaTeXNeedsNoPackageForALabel(t *testing.T) {
	for label, want := range map[string]string{
		`50% & $x_1$ \a`: `50\% \& \$x\_1\$ \textbackslash{}a`,
		"≥80%":           `\ensuremath{\geq}80\%`,
		"Placébo":        `Plac\'{e}bo`,
		"e\u0301ß":       `\'{e}\ss{}`,
		"高":              `\ifdefined\Umathchar{}高\else[U+9AD8]\fi{}`,
	} {
		if got := LaTeX(label); got != want {
			t.Errorf("%s became %s, want %s", label, got, want)
		}
	}
}
