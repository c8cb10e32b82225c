package records

import (
	"bufio"
	"bytes"
	"html"
	"io"
)

// A tagReader steps through the tags of the plain XML in which spreadsheets
// store cells. It allocates nothing, where encoding/xml would spend most of the
// time that a large sheet takes.
type tagReader struct {
	scanner    *bufio.Scanner
	before     []byte // the text before the tag, still escaped
	name       []byte // without its namespace
	attributes []byte
	closing    bool // </name>
	empty      bool // <name/>
}

func newTagReader(r io.Reader) *tagReader {
	t := &tagReader{scanner: bufio.NewScanner(r)}
	t.scanner.Buffer(make([]byte, 1<<16), maxRecord)
	t.scanner.Split(t.split)
	return t
}

func (t *tagReader) split(data []byte, atEOF bool) (int, []byte, error) {
	start := 0
	for start < len(data) && data[start] != '<' {
		start++
	}
	from, end := start+1, start+1
	for ; end < len(data) && data[end] > ' ' && data[end] != '>'; end++ {
		if data[end] == ':' {
			from = end + 1
		}
	}
	nameEnd := end
	for end < len(data) && data[end] != '>' {
		end++
	}
	if end >= len(data) {
		if atEOF && start < len(data) {
			return 0, nil, io.ErrUnexpectedEOF
		}
		return 0, nil, nil
	}
	t.closing, t.empty = data[start+1] == '/', data[end-1] == '/'
	if t.closing && from == start+1 {
		from++
	}
	t.before, t.attributes = data[:start], data[nameEnd:end]
	if t.empty && nameEnd == end && nameEnd > from {
		nameEnd--
	}
	t.name = data[from:nameEnd]
	return end + 1, t.name, nil
}

func (t *tagReader) next() error {
	if t.scanner.Scan() {
		return nil
	}
	if err := t.scanner.Err(); err != nil {
		return err
	}
	return io.EOF
}

func (t *tagReader) opens(name string) bool  { return !t.closing && string(t.name) == name }
func (t *tagReader) closes(name string) bool { return t.closing && string(t.name) == name }

func (t *tagReader) attribute(name string) []byte {
	for rest := t.attributes; ; {
		equals := bytes.IndexByte(rest, '=')
		if equals < 0 {
			return nil
		}
		key, value := bytes.TrimSpace(rest[:equals]), bytes.TrimSpace(rest[equals+1:])
		if len(value) < 2 {
			return nil
		}
		end := bytes.IndexByte(value[1:], value[0]) + 1
		if end == 0 {
			return nil
		}
		if string(key) == name {
			return value[1:end]
		}
		rest = value[end+1:]
	}
}

// children says what a cell holds.
type children struct{ formula, value bool }

// content appends the value or text inside the element just opened, without
// phonetic guides.
func (t *tagReader) content(text []byte, element string) (_ []byte, has children, _ error) {
	if t.empty {
		return text, has, nil
	}
	for phonetic := false; len(text) <= maxRecord; {
		if t.next() != nil {
			break
		}
		switch {
		case t.closes("v"), t.closes("t") && !phonetic:
			if bytes.IndexByte(t.before, '&') >= 0 {
				text = append(text, html.UnescapeString(string(t.before))...)
			} else {
				text = append(text, t.before...)
			}
		case t.closes(element):
			return text, has, nil
		case t.opens("f"):
			has.formula = true
		case t.opens("v"):
			has.value = true
		case string(t.name) == "rPh":
			phonetic = !t.closing && !t.empty
		}
	}
	return nil, has, io.ErrUnexpectedEOF
}
