// Package bounded reads files that may be larger than memory, or have no end.
package bounded

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/bandscope/bandscope/internal/units"
)

type reader struct {
	file *os.File
	// size is zero for a pipe or a device.
	size, read, limit int64
}

func (r *reader) Read(into []byte) (int, error) {
	count, err := r.file.Read(into)
	if r.read += int64(count); r.read > r.limit {
		return 0, pastLimit(r.file, r.limit)
	}
	return count, err
}

func (r *reader) Close() error { return r.file.Close() }

func pastLimit(file *os.File, limit int64) error {
	return &fs.PathError{Op: "read", Path: file.Name(), Err: errors.New("it is past the limit of " + units.Bytes(limit))}
}

func open(path string, limit int64) (*reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &reader{file: file, limit: limit}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		r.size = info.Size()
	}
	if r.size > limit {
		_ = file.Close()
		return nil, pastLimit(file, limit)
	}
	return r, nil
}

// Open refuses a large file before any of it is read. A pipe or a device tells no size, so there it
// is a read that fails.
func Open(path string, limit int64) (io.ReadCloser, error) {
	r, err := open(path, limit)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// ReadFile is os.ReadFile with a limit.
func ReadFile(path string, limit int64) ([]byte, error) {
	r, err := open(path, limit)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	text := bytes.NewBuffer(make([]byte, 0, r.size+bytes.MinRead))
	_, err = text.ReadFrom(r)
	return text.Bytes(), err
}
