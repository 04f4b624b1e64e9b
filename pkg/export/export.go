// Package export writes clusters' records for someone else to put in place: as zone-file lines for a
// DNS team, or as Terraform. It makes no request, and writes no inventory and no placeholder.
//
// A set that several clusters share stands once, and two clusters that want different records at one
// name are an error. The order of the specs changes nothing.
package export

import (
	"fmt"
	"strconv"
	"strings"
)

// Result is one export.
type Result struct {
	Text string
	// Omitted is what the specs ask for and Text does not do. Text repeats each as a comment.
	Omitted []Omission
}

// Omission is something that an export leaves out.
type Omission struct {
	Cluster string
	// Name is that of a record or a zone, of the cluster if it publishes nothing, or of a type of Terraform resource.
	Name string
	// Message says what is left out and why, in words that follow the name.
	Message string
}

// String returns the name and the message.
func (o Omission) String() string { return o.Name + " " + o.Message }

// comment returns one line, whatever the text holds. It is ASCII, which every zone loader takes.
func comment(mark, format string, args ...any) string {
	var line strings.Builder
	line.WriteString(mark + " ")
	for _, r := range fmt.Sprintf(format, args...) {
		if r >= ' ' && r <= '~' {
			line.WriteRune(r)
		} else {
			line.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return line.String() + "\n"
}

// omissionComments returns the block of comments that ends an export, or "".
func omissionComments(mark string, omitted []Omission) string {
	if len(omitted) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString(comment(mark, "Not done here:"))
	for _, omission := range omitted {
		text.WriteString(comment(mark, "  %s", omission))
	}
	return text.String()
}
