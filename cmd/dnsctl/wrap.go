package main

import (
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// hangingIndent sets off the rest of a line that was too long, and the lines under a table's row.
const hangingIndent = "      "

// columnsOf returns the width of a terminal, or 0 for any other output.
func columnsOf(writer any) int {
	file, isFile := writer.(*os.File)
	if !isFile {
		return 0
	}
	columns, _, _ := term.GetSize(int(file.Fd()))
	return columns
}

// wrap breaks text between words to fit a terminal, on which the line already has start columns. A
// word that is too long for any line stays whole.
func wrap(text string, start, columns int) string {
	if columns <= 0 || start+utf8.RuneCountInString(text) <= columns {
		return text
	}
	var wrapped strings.Builder
	used := start
	for i, word := range strings.Split(text, " ") {
		length := utf8.RuneCountInString(word)
		switch {
		case used+1+length > columns && used > len(hangingIndent) && word != "":
			wrapped.WriteString("\n" + hangingIndent)
			used = len(hangingIndent)
		case i > 0:
			wrapped.WriteByte(' ')
			used++
		}
		wrapped.WriteString(word)
		used += length
	}
	return wrapped.String()
}

// block prints lines under an indent. Those that are indented further are there to be pasted, and so stay whole.
func (s *stream) block(indent, text string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, " "):
			s.print(indent + escape(line) + "\n")
		case line != "":
			s.line(plain, indent, line)
		}
	}
}
