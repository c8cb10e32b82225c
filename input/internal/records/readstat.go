package records

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// readstat chooses its parser by a file's extension.
func hasExtension(path string, format Format) bool { return filepath.Ext(path) == "."+string(format) }

// A readstatReader reads the CSV that the readstat program prints.
type readstatReader struct {
	*textReader
	wait func() error
	used []int
	rows int
}

func (f *File) openReadstat(path string, options Options) error {
	program, err := exec.LookPath("readstat")
	if err != nil {
		return fmt.Errorf("reading a .%s file needs the readstat program: install it (apt-get install readstat, or conda install -c conda-forge readstat), or export the data as CSV", f.Format)
	}
	// An absolute path cannot be taken for an option.
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	var messages bytes.Buffer
	command := exec.Command(program, path, "-")
	command.Stderr = &messages
	out, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return fmt.Errorf("starting readstat: %w", err)
	}
	r := &readstatReader{textReader: newTextReader(decode(out, options), ',')}
	r.wait = sync.OnceValue(func() error {
		err := command.Wait()
		// Some releases report a failure only in words.
		if _, reason, failed := strings.Cut(messages.String(), "Error "); failed {
			err = errors.New(strings.TrimSpace(reason[strings.LastIndex(reason, ": ")+1:]))
		}
		if err != nil {
			return fmt.Errorf("readstat cannot read the file (%w): it may be truncated or damaged, so copy or export it again", err)
		}
		return nil
	})
	f.cleanUp = append(f.cleanUp, func() {
		_ = command.Process.Kill() // it has usually exited by now
		_ = r.wait()
	})
	header, err := r.Next()
	if errors.Is(err, io.EOF) {
		return errEmpty
	} else if err != nil {
		return err
	}
	r.rows = 0
	f.Header, f.Reader = header.Strings(), r
	f.use = func(columns []int) error {
		r.used = columns
		return nil
	}
	return nil
}

func (r *readstatReader) Line() int { return r.rows }

func (r *readstatReader) Next() (Row, error) {
	r.rows++
	row, err := r.textReader.Next()
	if r.atEnd {
		if failure := r.wait(); failure != nil {
			return nil, failure
		}
	}
	for _, column := range r.used {
		if column < len(row) {
			row[column] = bytes.TrimSuffix(row[column], []byte(".000000"))
		}
	}
	return row, err
}
