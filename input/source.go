package input

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/ivbounds/ivbounds/input/internal/records"
)

// A Source is a file to read. Its format is recognised from its content.
type Source struct {
	name   string
	stream io.Reader
}

// Path is the file at a path.
func Path(path string) Source { return Source{name: path} }

// Stream is the content of r, called name in messages. It can be read once.
func Stream(name string, r io.Reader) Source { return Source{name, r} }

// rereadable reports whether the source can be opened a second time.
func (s Source) rereadable() bool {
	if s.stream != nil {
		return false
	}
	info, err := os.Stat(s.name)
	return err == nil && info.Mode().IsRegular()
}

// An openSource is a Source being read.
type openSource struct {
	io.Reader
	file *os.File  // to close
	disk *os.File  // the same, if it is a regular file
	sum  hash.Hash // of what a stream has delivered
}

func (s Source) open(ctx context.Context, checksum bool) (*openSource, error) {
	o := &openSource{Reader: s.stream}
	if s.stream == nil {
		file, err := os.Open(s.name)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, pathErr.Err
		} else if err != nil {
			return nil, err
		}
		o.Reader, o.file = file, file
		if info, err := file.Stat(); err == nil && info.IsDir() {
			o.close()
			return nil, errors.New("this is a folder: name a file in it")
		} else if err == nil && info.Mode().IsRegular() {
			o.disk = file
		}
	}
	if checksum && o.disk == nil {
		o.sum = sha256.New()
		o.Reader = io.TeeReader(o.Reader, o.sum)
	}
	o.Reader = cancellable{ctx, o.Reader}
	return o, nil
}

func (o *openSource) records(options records.Options) (*records.File, error) {
	return records.Open(o.Reader, o.disk, options)
}

// checksum finishes the SHA-256 of the whole source.
func (o *openSource) checksum() (_ string, err error) {
	if o.disk != nil {
		o.sum = sha256.New()
		_, err = io.Copy(o.sum, io.NewSectionReader(o.disk, 0, math.MaxInt64))
	} else {
		_, err = io.Copy(io.Discard, o.Reader)
	}
	return hex.EncodeToString(o.sum.Sum(nil)), err
}

func (o *openSource) close() {
	if o.file != nil {
		o.file.Close()
	}
}

type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}
