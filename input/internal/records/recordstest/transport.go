package recordstest

import (
	"fmt"
	"math"
)

// Transport writes a SAS transport file: of version 8 if a label needs it, or else 5.
func Transport(columns []Column) []byte {
	w := newWriter(true)
	kinds, long, longCount := []string{"LIBRARY", "MEMBER", "DSCRPTR", "NAMESTR", "OBS"}, w.blank(), 0
	for i, c := range columns {
		if len(c.Label) > 40 {
			kinds = []string{"LIBV8", "MEMBV8", "DSCPTV8", "NAMSTV8", "OBSV8"}
			long.put(int16(i+1), int16(len(c.Name)), int16(len(c.Label)), c.Name, c.Label)
			longCount++
		}
	}
	header := func(kind, numbers string) {
		w.padTo(80, " ")
		w.put(spaced(fmt.Sprintf("HEADER RECORD*******%-8sHEADER RECORD!!!!!!!%030s", kind, numbers), 80))
	}
	header(kinds[0], "")
	w.put(spaced("SAS     SAS     SASLIB  9.4", 64), "01JAN25:00:00:00", spaced("01JAN25:00:00:00", 80))
	header(kinds[1], "1600000000140")
	header(kinds[2], "")
	w.put(spaced("SAS     TRIAL", 80), spaced("01JAN25:00:00:00", 80))
	header(kinds[3], fmt.Sprintf("%04d%020d", len(columns), 0))
	for i, c := range columns {
		kind, width := int16(1), int16(8)
		if c.width() > 0 {
			kind, width = 2, int16(c.width())
		}
		w.put(kind, zeros(2), width, int16(i+1), spaced(c.Name, 8), spaced(c.Label, 40), spaced(c.Format, 8), zeros(24), spaced(c.Name, 32), zeros(20))
	}
	if longCount > 0 {
		header("LABELV8", spaced(fmt.Sprint(longCount), 30))
		w.put(long.Bytes())
	}
	header(kinds[4], "")
	for row := range columns[0].Values {
		for _, c := range columns {
			switch v := c.Values[row].(type) {
			case string:
				w.put(spaced(v, c.width()))
			case float64:
				w.put(ibmFloat(v))
			case Tag:
				w.put(byte(v-'a'+'A'), zeros(7))
			default:
				w.put(".", zeros(7))
			}
		}
	}
	w.padTo(80, " ")
	return w.Bytes()
}

func ibmFloat(value float64) (bits uint64) {
	if value == 0 {
		return 0
	}
	if value < 0 {
		bits, value = 1<<63, -value
	}
	exponent := uint64(64)
	for ; value >= 1; value /= 16 {
		exponent++
	}
	for ; value < 1.0/16; value *= 16 {
		exponent--
	}
	return bits | exponent<<56 | uint64(math.Ldexp(value, 56))
}
