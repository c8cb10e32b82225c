package input

// judge applies the rules by which a file that would be misread is refused. They
// are those of the table in docs/data.md. Each judges the profile and the tally,
// and names a remedy that lets the file be read. What they say of the arms and
// strata waits until those are in order: see [variable.arms] and [trial.data].
func (r *reading) judge() error {
	for _, s := range r.files {
		s.data = s.view(func(row sampledRow) bool { return row.combo >= 0 && r.dispositions[row.combo].analysed() })
	}
	for _, rule := range []func() error{
		r.eachFile((*view).checkLayout),       // a row is one person, or it is a count
		r.checkRowsAreData,                    // no row is a total, a note or half filled in
		r.eachFile((*view).checkIndependence), // the rows are separate, independent people
		r.eachFile((*view).checkNobodyIsLost), // a filter on records loses nobody
		r.checkValues,                         // a value is what it seems, and no code
	} {
		if err := rule(); err != nil {
			return err
		}
	}
	for _, s := range r.files {
		s.data, s.profile, s.roster, s.id = nil, profile{}, nil, nil
	}
	return nil
}

func (r *reading) eachFile(rule func(*view) error) func() error {
	return func() error {
		for _, s := range r.files {
			if len(s.data.rows) == 0 {
				continue
			}
			if err := rule(s.data); err != nil {
				return err
			}
		}
		return nil
	}
}

// beyondChance is minus the logarithm of a chance too small to put a pattern down to: 1 in 100,000.
const beyondChance = 11.5
