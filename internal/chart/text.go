package chart

// Text draws the forest plot in characters, within width columns.
func (f Forest) Text(width int) string { return "" }
