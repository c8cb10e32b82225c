package query

// expectation reads P(…), E[…], Cov(…) or Var(…), in either kind of bracket.
func (p *parser) expectation(name token) Expr {
	if p.inExpect {
		p.fail(name.start, "%s cannot be used inside another probability or expectation", name.text)
	}
	p.inExpect = true
	defer func() { p.inExpect = false }()
	closing := ")"
	if p.advance().text == "[" {
		closing = "]"
	}

	var e Expect
	var other Expr // the second factor of a covariance
	switch name.text {
	case "P", "Pr":
		e.Probability = true
		for more := true; more; more = p.accept(",") {
			e.Of = both(e.Of, p.event())
		}
	case "E":
		e.Of = p.expression()
	case "Var":
		e.Of = p.expression()
		other = e.Of
	case "Cov":
		e.Of = p.expression()
		p.expect(",")
		other = p.expression()
	}
	for more := p.accept("|"); more; more = p.accept(",") {
		if p.next.kind == wordToken && p.next.text == "do" && p.scan(p.next.end).text == "(" {
			p.advance()
			e.Do = p.settings(e.Do)
		} else {
			e.Given = both(e.Given, p.event())
		}
	}
	p.expect(closing)
	if other == nil {
		return e
	}
	mean := func(of Expr) Expr { return Expect{Of: of, Given: e.Given, Do: e.Do} }
	return Binary{Sub, mean(Binary{Mul, e.Of, other}), Binary{Mul, mean(e.Of), mean(other)}}
}

func (p *parser) event() Expr {
	at := p.next.start
	e := p.expression()
	if v, ok := e.(Var); ok {
		p.fail(at, "%v needs a value to be an event, as in %v=1", v, v)
	}
	if !IsEvent(e) {
		p.fail(at, "expected an event such as Y=1; the mean of a quantity is E[…]")
	}
	return e
}

func both(a, b Expr) Expr {
	if a == nil {
		return b
	}
	return Binary{And, a, b}
}
