// Package columnar selects rows from data that are held column by column.
package columnar

// Pick returns some rows of a column. A column that is absent, and so nil, stays nil.
func Pick[T any, Row int | int32](column []T, rows []Row) []T {
	if column == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = column[row]
	}
	return picked
}
