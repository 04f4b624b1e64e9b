// Package jsondoc writes and reads a JSON object a piece at a time. A json.Encoder gives the same indented text, but
// holds all of it in memory twice, and the plan of a large fleet has hundreds of megabytes.
package jsondoc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"strings"
)

const indent = "  "

// Object writes its keys in the order in which it is given them.
type Object struct {
	out     *bufio.Writer
	hasKeys bool
	// piece is the value that is being encoded, and err the first failure to encode one.
	piece bytes.Buffer
	err   error
}

// New starts an object. Its text is complete only after Close.
func New(w io.Writer) *Object {
	o := &Object{out: bufio.NewWriterSize(w, 64<<10)}
	o.print("{")
	return o
}

// Value writes a key whose value is encoded whole.
func (o *Object) Value(key string, value any) {
	o.printKey(key)
	o.encode(value, 1)
}

// List writes a key whose value is a list, of which one item at a time is encoded.
func (o *Object) List(key string, items iter.Seq[any]) {
	o.printKey(key)
	o.print("[")
	hasItems := false
	for item := range items {
		o.startEntry(hasItems, 2)
		o.encode(item, 2)
		hasItems = true
	}
	if hasItems {
		o.print("\n" + indent)
	}
	o.print("]")
}

// Close ends the object, and returns any failure to encode or write a part of it.
func (o *Object) Close() error {
	if o.err != nil {
		return o.err
	}
	if o.hasKeys {
		o.print("\n")
	}
	o.print("}\n")
	return o.out.Flush()
}

// Items returns a list's items for List.
func Items[T any](list []T) iter.Seq[any] {
	return func(yield func(any) bool) {
		for _, item := range list {
			if !yield(item) {
				return
			}
		}
	}
}

func (o *Object) printKey(key string) {
	o.startEntry(o.hasKeys, 1)
	o.encode(key, 1)
	o.print(": ")
	o.hasKeys = true
}

func (o *Object) startEntry(followsAnother bool, depth int) {
	if followsAnother {
		o.print(",")
	}
	o.print("\n" + strings.Repeat(indent, depth))
}

func (o *Object) encode(value any, depth int) {
	if o.err != nil {
		return
	}
	o.piece.Reset()
	encoder := json.NewEncoder(&o.piece)
	encoder.SetIndent(strings.Repeat(indent, depth), indent)
	encoder.SetEscapeHTML(false)
	o.err = encoder.Encode(value)
	o.print(strings.TrimSuffix(o.piece.String(), "\n"))
}

func (o *Object) print(text string) {
	_, _ = o.out.WriteString(text) // The writer keeps its error for Flush.
}
