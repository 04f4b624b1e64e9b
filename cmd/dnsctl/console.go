package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/dnsctl/dnsctl/internal/util/cancellable"
)

// colour is an ANSI colour code.
type colour string

const (
	plain  colour = ""
	bold   colour = "1"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
)

// console is the three standard streams.
type console struct {
	in       io.Reader
	out, log *stream
}

func newConsole(stdin io.Reader, stdout, stderr io.Writer) console {
	return console{stdin, newStream(stdout), newStream(stderr)}
}

func isTerminal(file any) bool {
	f, ok := file.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// ask returns the line that is typed in answer, which is empty if the input ends.
func (c console) ask(ctx context.Context, question string) (string, error) {
	c.log.print(question)
	answer, err := cancellable.Run(ctx, func() (string, error) { return bufio.NewReader(c.in).ReadString('\n') })
	if err != nil {
		c.log.print("\n")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	return strings.TrimSpace(answer), nil
}

// confirm asks a question whose default answer is no.
func (c console) confirm(ctx context.Context, question string) (bool, error) {
	answer, err := c.ask(ctx, question+" [y/N] ")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

// stream is an output that remembers its first failure.
type stream struct {
	writer   io.Writer
	terminal bool
	coloured bool
	// isDiff is set for text that goes in a diff block, which is coloured by its first column.
	isDiff bool
	// columns is the width to wrap at, or 0.
	columns int
	used    bool
	err     error
}

func newStream(writer io.Writer) *stream {
	terminal := isTerminal(writer) && os.Getenv("TERM") != "dumb"
	return &stream{writer: writer, terminal: terminal, coloured: terminal && os.Getenv("NO_COLOR") == "", columns: columnsOf(writer)}
}

func discard() *stream { return &stream{writer: io.Discard} }

func (s *stream) Write(p []byte) (int, error) {
	n, err := s.writer.Write(p)
	s.used = true
	if s.err == nil {
		s.err = err
	}
	return n, err
}

func (s *stream) print(text string) {
	_, _ = io.WriteString(s, text) // Write keeps the error.
}

// line prints a coloured lead and the rest of a line. Both are escaped, since they hold text from
// specs and from DNS.
func (s *stream) line(c colour, lead, rest string) {
	lead = escape(lead)
	rest = wrap(escape(rest), utf8.RuneCountInString(lead), s.columns)
	if strings.HasPrefix(rest, "\n") {
		lead = strings.TrimRight(lead, " ")
	}
	if s.coloured && c != plain {
		lead = "\x1b[" + string(c) + "m" + lead + "\x1b[0m"
	}
	s.print(strings.TrimRight(lead+rest, " ") + "\n")
}

func (s *stream) linef(format string, args ...any) {
	s.line(plain, "", fmt.Sprintf(format, args...))
}

// paragraph sets off what follows from anything printed before.
func (s *stream) paragraph() {
	if s.used {
		s.print("\n")
	}
}

func escape(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return escaped.String()
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
