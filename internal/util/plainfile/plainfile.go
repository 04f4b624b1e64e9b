// Package plainfile opens files that someone else has named. It refuses a pipe or a device, on
// which a read may never end.
package plainfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// ErrSpecial is what a pipe, a device or a directory is refused with.
var ErrSpecial = errors.New("not a regular file")

// Open is os.Open for a regular file.
func Open(path string) (*os.File, error) {
	if err := check(path); err != nil {
		return nil, err
	}
	return os.Open(path)
}

// Read returns the text of a regular file.
func Read(path string) (string, error) {
	file, err := Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// A builder of the right size spares a large file the copy from bytes to text.
	var text strings.Builder
	if info, err := file.Stat(); err == nil {
		text.Grow(int(info.Size()))
	}
	_, err = io.Copy(&text, file)
	return text.String(), err
}

// Reread is Read, but returns the known text itself if the file still holds that. A large file is then not in memory twice.
func Reread(path, known string) (string, error) {
	file, err := Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	expected := &remainder{known}
	if _, err := io.Copy(expected, file); err == nil && expected.text == "" {
		return known, nil
	}
	return Read(path)
}

// remainder is a writer that takes only the text which it holds.
type remainder struct{ text string }

func (r *remainder) Write(chunk []byte) (int, error) {
	if len(chunk) > len(r.text) || r.text[:len(chunk)] != string(chunk) {
		return 0, io.ErrShortWrite
	}
	r.text = r.text[len(chunk):]
	return len(chunk), nil
}

// check comes before the open, which on a pipe would wait for a writer.
func check(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is %w", path, ErrSpecial)
	}
	return nil
}
