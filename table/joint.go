package table

import "math/big"

// A Joint is the joint distribution of any number of variables, as the data
// for a diagram. It lists only the combinations that occur.
type Joint struct {
	Variables []Variable
	// Rows hold distinct combinations, in ascending order of their levels.
	Rows []JointRow
	// Participants is the sum of the counts, or 0 for probabilities.
	Participants int64
	// Design has the names of any clusters, weights and covariates.
	Design Design
	// Records is nil unless the data have some of those.
	Records *JointRecords
	// Account says how the data were read. It is nil for any built by hand.
	Account *Account
}

// JointRecords are the participants behind a [Joint].
type JointRecords struct {
	// Row has each record's position in [Joint.Rows].
	Row []int32
	Units
}

// A JointRow is one combination of levels.
type JointRow struct {
	// Levels has a position, or [Missing], for each variable.
	Levels []int
	// Weight is the row's count, its probability, or its participants' total weight.
	Weight *big.Rat
}
