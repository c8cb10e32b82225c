// Package records turns a data file of any supported format into a header and
// rows of text. It knows nothing of what the columns mean.
package records

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
)

// A Row holds a record's fields without surrounding spaces. A missing value is
// empty, or Declared. A number that the file stores as one has a decimal point,
// or in a workbook no mark at all (see Display). A date is written 2024-01-31,
// with 13:05:00 after it unless that is midnight. The bytes are valid only until
// the next row is read.
type Row [][]byte

// Strings returns a copy of the fields.
func (r Row) Strings() []string {
	fields := make([]string, len(r))
	for i, field := range r {
		fields[i] = string(field)
	}
	return fields
}

// Filled is the number of fields that are not empty.
func (r Row) Filled() int {
	n := 0
	for _, field := range r {
		if len(field) > 0 {
			n++
		}
	}
	return n
}

// A Reader yields rows.
type Reader interface {
	// Next returns the next row, or io.EOF.
	Next() (Row, error)
	// Whole returns the row last read with every column filled, whatever Use
	// named. A column that cannot be read is left empty.
	Whole() Row
	// Line is the position of the row last read, or of the fault, from 1.
	Line() int
}

// A Format is a kind of file.
type Format string

// The supported formats.
const (
	Text      Format = "text"
	Workbook  Format = "xlsx"
	Parquet   Format = "parquet"
	Transport Format = "xpt"
	Stata     Format = "dta"
	SPSS      Format = "sav"
	SAS       Format = "sas7bdat"
	Frame     Format = "r"
)

// Options say how to open a file.
type Options struct {
	// Sheet names the sheet of a workbook.
	Sheet string
	// Encoding decodes text that has no byte-order mark; nil means UTF-8.
	Encoding encoding.Encoding
	// Score counts the wanted columns that a row names. It finds the header,
	// and with it the separator or the sheet.
	Score func(names []string) int
}

// A File is an open table, positioned after its header.
type File struct {
	Reader
	Format Format
	Header []string
	// Sheet is the sheet being read, in a workbook.
	Sheet string
	// Separator lies between the fields of a text file.
	Separator byte
	// Titles is the number of rows with text above the header.
	Titles int
	// Preview holds copies of the first rows of a text file or sheet.
	Preview [][]string

	columns []Column
	use     func(columns []int) error
	cleanUp []func()
}

// Use names the only columns that will be looked at; the others may come back
// empty. It must be called once, before the first row is read.
func (f *File) Use(columns []int) error {
	if f.use == nil {
		return nil
	}
	return f.use(columns)
}

// Close releases what Open acquired. It does not close the underlying reader.
func (f *File) Close() {
	for i := len(f.cleanUp) - 1; i >= 0; i-- {
		f.cleanUp[i]()
	}
}

// FreeForm reports whether the format lets people add titles, totals and notes.
func (f *File) FreeForm() bool { return f.Format == Text || f.Format == Workbook }

var (
	errEmpty     = errors.New("the file is empty: it needs a header and rows of data")
	errTruncated = errors.New("the file is truncated: copy or export it again")

	errWideRow     = fmt.Errorf("a row is wider than the limit of %d MB: export fewer columns", maxRecord>>20)
	errManyColumns = fmt.Errorf("the file has more than the limit of %d columns: export fewer", maxColumns)
	errManyLabels  = fmt.Errorf("the file has more than the limit of %d value labels: export fewer columns", maxLabels)
)

// Open recognises a file by its first bytes and reads its header. If disk is
// not nil, it is a regular file with the same content as r, for formats that
// are not read from front to back.
func Open(r io.Reader, disk *os.File, options Options) (*File, error) {
	f := new(File)
	if err := f.open(r, disk, options); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) open(r io.Reader, disk *os.File, options Options) error {
	const signatureSize = 32
	in := bufio.NewReader(r)
	start, err := in.Peek(signatureSize)
	if bytes.HasPrefix(start, []byte("\x1f\x8b")) {
		unzipped, zipErr := gzip.NewReader(in)
		if zipErr != nil {
			return readFailure(zipErr)
		}
		in, disk = bufio.NewReader(unzipped), nil
		start, err = in.Peek(signatureSize)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return readFailure(err)
	}
	if f.Format, err = recognise(start); err != nil {
		return err
	}
	switch f.Format {
	case Text:
		return f.openText(in, options)
	case Transport:
		return f.openTransport(in, options)
	case Frame:
		return f.openFrame(in)
	case SPSS:
		return f.openSPSS(in, options)
	case Workbook:
		return f.openWorkbook(in, options)
	}
	if disk == nil {
		if disk, err = f.spool(in); err != nil {
			return err
		}
	}
	info, err := disk.Stat()
	if err != nil {
		return err
	}
	whole := io.NewSectionReader(disk, 0, info.Size())
	switch f.Format {
	case Stata:
		return f.openStata(whole, options)
	case SAS:
		return f.openSAS(whole, options)
	}
	return f.openParquet(whole)
}

func recognise(start []byte) (Format, error) {
	has := func(prefix string) bool { return bytes.HasPrefix(start, []byte(prefix)) }
	// Before release 117, a Stata file opens with its release, byte order and type.
	oldStata := len(start) > 3 && start[0] >= 104 && start[0] <= 115 && (start[1] == 1 || start[1] == 2) && start[2] == 1
	switch {
	case has("PK\x03\x04"):
		return Workbook, nil
	case has("PAR1\x15"):
		return Parquet, nil
	case has("HEADER RECORD*******LIB"):
		return Transport, nil
	case has("<stata_dta>"), oldStata:
		return Stata, nil
	case has(frameSignature):
		return Frame, nil
	case has("$FL2"), has("$FL3"):
		return SPSS, nil
	case bytes.Contains(start, []byte("\x00\x00\x00\x00\xc2\xea\x81\x60")):
		return SAS, nil
	case has("\xd0\xcf\x11\xe0"):
		return "", errors.New("this is an .xls or password-protected workbook: save it as .xlsx without a password, or as CSV")
	case has("**COMPRESSED**"):
		return "", errors.New("this file is from SAS's PROC CPORT: write it with the XPORT engine instead")
	}
	return Text, nil
}

// spool copies a stream to a private temporary file.
func (f *File) spool(r io.Reader) (*os.File, error) {
	disk, err := os.CreateTemp("", "ivbounds-*."+string(f.Format))
	if err != nil {
		return nil, err
	}
	// Where an open file can lose its name, nothing is left even if the program is killed.
	named := os.Remove(disk.Name()) != nil
	f.cleanUp = append(f.cleanUp, func() {
		disk.Close()
		if named {
			os.Remove(disk.Name())
		}
	})
	if _, err := io.Copy(disk, r); err != nil {
		return nil, readFailure(err)
	}
	return disk, nil
}

func readFailure(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errTruncated
	}
	return fmt.Errorf("the file cannot be read: %w", err)
}

// cutShort is readFailure where the file must not end.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return errTruncated
	}
	return readFailure(err)
}
