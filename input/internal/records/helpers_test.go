package records

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// content is all that a reader makes of a file.
type content struct {
	header  []string
	columns []Column
	rows    [][]string
}

func readAll(data []byte, options Options) (c content, err error) {
	options.Score = func(names []string) int { return slices.Index(names, "arm") + 1 }
	f, err := Open(bytes.NewReader(data), nil, options)
	if err != nil {
		return c, err
	}
	defer f.Close()
	c.header = f.Header
	for i := range f.Header {
		c.columns = append(c.columns, f.Column(i))
	}
	if err := f.Use([]int{0}); err != nil {
		return c, err
	}
	for {
		row, err := f.Next()
		if errors.Is(err, io.EOF) {
			return c, nil
		} else if err != nil {
			return c, err
		}
		whole := f.Whole().Strings()
		if len(row) > 0 && string(row[0]) != whole[0] {
			return c, errors.New("the whole row differs from the columns in use")
		}
		c.rows = append(c.rows, whole)
	}
}

func mustRead(t *testing.T, data []byte, options Options) content {
	t.Helper()
	c, err := readAll(data, options)
	must(t, err)
	return c
}

// column lists a column's cells, with | between them.
func (c content) column(i int) string {
	var cells []string
	for _, row := range c.rows {
		cells = append(cells, row[i])
	}
	return strings.Join(cells, "|")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %.400v\nwant %.400v", any(got), any(want))
	}
}

func refused(t *testing.T, data []byte, cause string) {
	t.Helper()
	if _, err := readAll(data, Options{}); err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want an error with %q", err, cause)
	}
}
