package input_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/input"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

func read(t testing.TB, content string, options input.Options) (*input.Data, error) {
	return input.Read(t.Context(), input.Stream("t.csv", strings.NewReader(content)), options)
}

func mustRead(t *testing.T, content string, options input.Options) *input.Data {
	t.Helper()
	data, err := read(t, content, options)
	must(t, err)
	return data
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// spelled is an error's message as the command shows it.
func spelled(err error) string {
	return option.Spell(err.Error(), func(name string) string { return "--" + name })
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", words)
	}
	for _, word := range words {
		if !strings.Contains(spelled(err), word) {
			t.Errorf("the error lacks %q: %v", word, err)
		}
	}
}

// weights lists a table's cells in order, with missing ones marked by "?".
func weights(t *table.Table) string {
	var cells []string
	for c := range t.Cells() {
		text := t.Weight(c).RatString()
		if c.X == table.Missing || c.Y == table.Missing {
			text = "?" + text
		}
		cells = append(cells, text)
	}
	return strings.Join(cells, " ")
}

// lines lets a test write a file on one line, with " / " between its rows.
func lines(text string) string { return strings.ReplaceAll(text, " / ", "\n") + "\n" }

func files(o input.FileOptions) input.Options { return input.Options{FileOptions: o} }

// transportFile writes a version 5 SAS transport file. A cell is a string, a
// float64, or nil for a missing number; the first row sets each column's type.
func transportFile(names []string, rows [][]any) []byte {
	const textWidth = 12
	var out bytes.Buffer
	pad := func() { out.WriteString(strings.Repeat(" ", (80-out.Len()%80)%80)) }
	card := func(text string) { out.WriteString(text); pad() }
	header := func(kind, numbers string) {
		card(fmt.Sprintf("HEADER RECORD*******%-8sHEADER RECORD!!!!!!!%030s", kind, numbers))
	}
	header("LIBRARY", "")
	card("SAS     SAS     SASLIB  9.4")
	card("01JAN25:00:00:00")
	header("MEMBER", "1600000000140")
	header("DSCRPTR", "")
	card("SAS     TRIAL   SASDATA 9.4")
	card("01JAN25:00:00:00")
	header("NAMESTR", fmt.Sprintf("%04d%020d", len(names), 0))
	for i, name := range names {
		namestr := make([]byte, 140)
		namestr[1], namestr[5] = 1, 8
		if _, isText := rows[0][i].(string); isText {
			namestr[1], namestr[5] = 2, textWidth
		}
		copy(namestr[8:], fmt.Sprintf("%-8s", name))
		out.Write(namestr)
	}
	pad()
	header("OBS", "")
	for _, row := range rows {
		for _, cell := range row {
			switch cell := cell.(type) {
			case string:
				out.WriteString(cell + strings.Repeat(" ", textWidth-len(cell)))
			case float64:
				out.Write(binary.BigEndian.AppendUint64(nil, ibmFloat(cell)))
			default:
				out.WriteString(".\x00\x00\x00\x00\x00\x00\x00")
			}
		}
	}
	pad()
	return out.Bytes()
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
