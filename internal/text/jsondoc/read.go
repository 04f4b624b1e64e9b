package jsondoc

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxDepth is json.Unmarshal's. Reading by tokens has none of its own, and takes memory for each level.
const maxDepth = 10_000

// Field reads the value of one key.
type Field func(*reader) error

type reader struct {
	*json.Decoder
	// depth is the number of brackets that next has seen open.
	depth int
}

// Read reads a text that is one object, and holds only one value or list item of it at a time. As with
// json.Unmarshal, keys match the lower-case ones of fields in any case, and others are passed over.
//
// After a fault it reads on only as far as the vital key, such as a version that would explain the fault.
// The error is io.EOF only if there is no text at all.
func Read(text io.Reader, fields map[string]Field, vital string) error {
	r := &reader{Decoder: json.NewDecoder(text)}
	first, err := r.next()
	if err != nil {
		return err
	}
	if first != json.Delim('{') {
		return errors.New("expected a JSON object")
	}
	switch err := r.readFields(fields, vital); {
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	case err != nil:
		return err
	}
	if _, err := r.next(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the JSON object")
	}
	return nil
}

// readFields reads up to the closing brace, and that too.
func (r *reader) readFields(fields map[string]Field, vital string) (fault error) {
	hasVital := false
	for r.More() {
		token, err := r.next()
		if err != nil {
			return cmp.Or(fault, err)
		}
		key := strings.ToLower(fmt.Sprint(token))
		read, isKnown := fields[key]
		if !isKnown {
			read = ValueInto(new(json.RawMessage))
		}
		fault, hasVital = cmp.Or(fault, read(r)), hasVital || key == vital
		if fault != nil && (hasVital || !r.leaveValue()) {
			return fault
		}
	}
	_, err := r.next()
	return cmp.Or(fault, err)
}

func (r *reader) next() (json.Token, error) {
	token, err := r.Token()
	switch token {
	case json.Delim('['), json.Delim('{'):
		r.depth++
	case json.Delim(']'), json.Delim('}'):
		r.depth--
	}
	return token, err
}

// leaveValue passes over what a Field has left unread, and reports whether that could be done.
func (r *reader) leaveValue() bool {
	for r.depth > 1 {
		if _, err := r.next(); err != nil || r.depth > maxDepth {
			return false
		}
	}
	return true
}

// ValueInto reads a value whole.
func ValueInto(value any) Field {
	return func(r *reader) error { return r.Decode(value) }
}

// ListInto reads a list, which is nil only for null. It stops at the first item that check refuses, with that error.
func ListInto[T any](list *[]T, check func(index int, item T) error) Field {
	return func(r *reader) error {
		*list = nil
		first, err := r.next()
		if err != nil || first == nil {
			return err
		}
		if first != json.Delim('[') {
			return fmt.Errorf("expected a list at byte %d", r.InputOffset())
		}
		*list = []T{}
		for r.More() {
			var item T
			if err := r.Decode(&item); err != nil {
				return err
			}
			if err := check(len(*list), item); err != nil {
				return err
			}
			*list = append(*list, item)
		}
		_, err = r.next()
		return err
	}
}
