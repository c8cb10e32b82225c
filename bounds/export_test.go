package bounds

// AlwaysPool makes a program use the pooled form wherever that applies, however small the table.
func (p *Program) AlwaysPool() { p.alwaysPool = true }
