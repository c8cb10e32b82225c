package bounds

import "github.com/ivbounds/ivbounds/query"

// PreferPooled makes a program use the pooled form wherever that applies, however small the table.
func (p *Program) PreferPooled() *Program { return p.prefer(onlyPooled) }

// PreferCompact does the same for the compact form, with no other to fall back on.
func (p *Program) PreferCompact() *Program { return p.prefer(onlyCompact) }

// PreferTypes does the same for the form of types.
func (p *Program) PreferTypes() *Program { return p.prefer(onlyTypes) }

// HasReserve reports whether a question's compact form leaves profiles unwritten.
func (p *Program) HasReserve(question query.Expr) bool {
	ratio, _ := p.space.Question(question)
	p.layoutOf(p.parts[0])
	f := p.compactForm(p.parts[0], ratio)
	return f != nil && f.reserves != nil
}

func (p *Program) prefer(choice formChoice) *Program {
	p.only = choice
	return p
}
