package records

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
)

const (
	// maxColumns is above the 120,000 variables that Stata allows.
	maxColumns = 1 << 17
	// maxLabels is the most value labels that a file's columns may have in all.
	maxLabels = 1 << 22
)

// A cursor reads the fields of a binary header. After a fault it yields zeros
// and keeps the first error, so a run of reads needs one check at its end.
type cursor struct {
	in     *bufio.Reader
	order  binary.ByteOrder
	offset int64
	err    error
}

func newCursor(r io.Reader, order binary.ByteOrder) *cursor {
	return &cursor{in: bufio.NewReaderSize(r, 1<<16), order: order}
}

func damaged(cause string) error {
	return fmt.Errorf("the file is truncated or damaged (%s): copy or export it again", cause)
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// bytes reads n bytes. Memory grows with what is there, not with what n claims.
func (c *cursor) bytes(n int) []byte {
	var out bytes.Buffer
	c.copyTo(&out, n)
	if c.err != nil {
		return nil
	}
	return out.Bytes()
}

func (c *cursor) skip(n int) { c.copyTo(io.Discard, n) }

func (c *cursor) copyTo(w io.Writer, n int) {
	if n < 0 {
		c.fail(damaged("a length is negative"))
	}
	for n > 0 && c.err == nil {
		part, err := c.in.Peek(min(n, c.in.Size()))
		if err != nil {
			c.fail(cutShort(err))
			return
		}
		_, c.err = w.Write(part)
		n -= len(part)
		c.advance(len(part))
	}
}

// advance passes bytes that have been peeked at.
func (c *cursor) advance(n int) {
	_, _ = c.in.Discard(n) // cannot fail within the buffer
	c.offset += int64(n)
}

// unsigned reads an integer of 1 to 8 bytes.
func (c *cursor) unsigned(size int) uint64 {
	field, err := c.in.Peek(size)
	if err != nil {
		c.fail(cutShort(err))
	}
	if c.err != nil {
		return 0
	}
	defer c.advance(size)
	return unsigned(field, c.order)
}

func unsigned(field []byte, order binary.ByteOrder) (n uint64) {
	for i, b := range field {
		if order == binary.BigEndian {
			n = n<<8 | uint64(b)
		} else {
			n |= uint64(b) << (8 * i)
		}
	}
	return n
}

// length reads an unsigned integer that counts bytes or items.
func (c *cursor) length(size int) int { return int(c.unsigned(size)) }

func (c *cursor) int32() int { return int(int32(c.unsigned(4))) }

func (c *cursor) float64() float64 { return math.Float64frombits(c.unsigned(8)) }

// accept passes text if it comes next.
func (c *cursor) accept(text string) bool {
	next, _ := c.in.Peek(len(text)) // a short read does not match
	if c.err != nil || string(next) != text {
		return false
	}
	c.advance(len(text))
	return true
}

func (c *cursor) expect(text string) {
	if !c.accept(text) {
		c.fail(damaged(text + " is missing"))
	}
}
