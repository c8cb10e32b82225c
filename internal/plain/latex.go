package plain

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var latexCommands = map[rune]string{
	'\\': `\textbackslash{}`, '{': `\{`, '}': `\}`, '$': `\$`, '&': `\&`, '#': `\#`, '%': `\%`, '_': `\_`,
	'^': `\textasciicircum{}`, '~': `\textasciitilde{}`, '<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`,
	'"': `\texttt{\char34}`,
	'ß': `\ss{}`, 'æ': `\ae{}`, 'Æ': `\AE{}`, 'œ': `\oe{}`, 'Œ': `\OE{}`, 'ø': `\o{}`, 'Ø': `\O{}`, 'ł': `\l{}`, 'Ł': `\L{}`, 'ı': `\i{}`,
	'\u00a0': `~`, '–': `--`, '—': `---`, '‘': "`", '’': `'`, '“': "``", '”': `''`, '…': `\dots{}`,
}

var latexSymbols = map[rune]string{
	'≥': `\geq`, '≤': `\leq`, '≠': `\neq`, '≈': `\approx`, '±': `\pm`, '−': `-`, '×': `\times`, '·': `\cdot`, '∞': `\infty`,
	'→': `\rightarrow`, '←': `\leftarrow`, '↑': `\uparrow`, '↓': `\downarrow`, '°': `^\circ`, '²': `^2`, '³': `^3`, 'µ': `\mu`,
	'α': `\alpha`, 'β': `\beta`, 'γ': `\gamma`, 'δ': `\delta`, 'ε': `\varepsilon`, 'ζ': `\zeta`, 'η': `\eta`, 'θ': `\theta`,
	'ι': `\iota`, 'κ': `\kappa`, 'λ': `\lambda`, 'μ': `\mu`, 'ν': `\nu`, 'ξ': `\xi`, 'ο': `o`, 'π': `\pi`, 'ρ': `\rho`, 'σ': `\sigma`,
	'τ': `\tau`, 'υ': `\upsilon`, 'φ': `\varphi`, 'χ': `\chi`, 'ψ': `\psi`, 'ω': `\omega`, 'Δ': `\Delta`, 'Σ': `\Sigma`, 'Ω': `\Omega`,
}

// latexAccents names the combining marks that LaTeX's default fonts have.
var latexAccents = map[rune]string{
	'\u0300': "`", '\u0301': `'`, '\u0302': `^`, '\u0303': `~`, '\u0304': `=`, '\u0306': `u`,
	'\u0307': `.`, '\u0308': `"`, '\u030a': `r`, '\u030b': `H`, '\u030c': `v`, '\u0323': `d`, '\u0327': `c`,
}

// LaTeX escapes s for LaTeX's text mode. In a formula, put it in \text{}.
//
// The result compiles with no package. A character that LaTeX has no command
// for is itself in XeLaTeX and LuaLaTeX, and its code point in pdfLaTeX.
func LaTeX(s string) string {
	var b strings.Builder
	for _, r := range norm.NFC.String(Printable(s)) {
		parts := []rune(norm.NFD.String(string(r)))
		switch {
		case latexCommands[r] != "":
			b.WriteString(latexCommands[r])
		case latexSymbols[r] != "":
			fmt.Fprintf(&b, `\ensuremath{%s}`, latexSymbols[r])
		case r <= unicode.MaxASCII:
			b.WriteRune(r)
		case len(parts) == 2 && parts[0] <= unicode.MaxASCII && latexAccents[parts[1]] != "":
			fmt.Fprintf(&b, `\%s{%c}`, latexAccents[parts[1]], parts[0])
		default:
			fmt.Fprintf(&b, `\ifdefined\Umathchar{}%c\else[%[1]U]\fi{}`, r)
		}
	}
	return b.String()
}
