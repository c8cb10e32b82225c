package iv

// NewOptionError marks err as a mistake in what was asked, for packages that add options of their own.
func NewOptionError(err error) error { return OptionError{err} }
