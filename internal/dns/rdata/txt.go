package rdata

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxString is the most bytes that one string of a TXT record holds.
const maxString = 255

func (n Notation) quote(text string) string {
	if text == "" {
		return `""`
	}
	var parts []string
	for chunk := range slices.Chunk([]byte(text), maxString) {
		var part strings.Builder
		for _, c := range chunk {
			switch {
			case c == '"' || c == '\\':
				part.Write([]byte{'\\', c})
			case c < ' ' || c > '~':
				fmt.Fprintf(&part, `\%03s`, strconv.FormatUint(uint64(c), int(n)))
			default:
				part.WriteByte(c)
			}
		}
		parts = append(parts, `"`+part.String()+`"`)
	}
	return strings.Join(parts, " ")
}

// unquote joins the strings of a TXT record.
func (n Notation) unquote(text string) string {
	var joined []byte
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			joined = append(joined, c, text[i+1])
			i++
		case c == '"':
			quoted = !quoted
		case quoted || c != ' ':
			joined = append(joined, c)
		}
	}
	return n.Unescape(string(joined))
}

// Unescape replaces each \DDD and \X by the byte that it stands for.
func (n Notation) Unescape(text string) string {
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
			digits := text[i:min(i+3, len(text))]
			if code, err := strconv.ParseUint(digits, int(n), 8); err == nil && len(digits) == 3 {
				plain = append(plain, byte(code))
				i += 2
				continue
			}
		}
		plain = append(plain, text[i])
	}
	return string(plain)
}
