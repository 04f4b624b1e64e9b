package zonetext

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/text/marked"
)

// commentOrWord cuts zone-file text into comments and words. Parentheses only join lines.
var commentOrWord = regexp.MustCompile(`;[^\n]*|(?:\\.|[^\s;()\\])+`)

// serialSpan finds the serial in the text: the third word after SOA.
func (z *Zone) serialSpan() (start, end int, ok bool) {
	soa, isSOA := z.soa.RR.(*dns.SOA)
	if !isSOA || z.soa.inBlock {
		return 0, 0, false
	}
	soaText := z.text.Content[z.soa.start:z.soa.end]
	var words [][]int
	for _, span := range commentOrWord.FindAllStringIndex(soaText, -1) {
		if soaText[span[0]] != ';' {
			words = append(words, span)
		}
	}
	for i := range len(words) - 3 {
		keyword, serial := words[i], words[i+3]
		number, err := strconv.ParseUint(soaText[serial[0]:serial[1]], 10, 32)
		if strings.EqualFold(soaText[keyword[0]:keyword[1]], "SOA") && err == nil && uint32(number) == soa.Serial {
			return z.soa.start + serial[0], z.soa.start + serial[1], true
		}
	}
	return 0, 0, false
}

// nextSerial adds one, which suits a counter, a date and a timestamp alike and does not depend on
// the clock. Past the largest serial it wraps to 1 (RFC 1982).
func nextSerial(serial uint32) uint32 { return max(serial+1, 1) }

// withNextSerial returns the file with its serial raised.
func (z *Zone) withNextSerial() (marked.Text, error) {
	start, end, _ := z.serialSpan()
	content := z.text.Content
	serial, err := strconv.ParseUint(content[start:end], 10, 32)
	if err != nil {
		return marked.Text{}, err
	}
	next := nextSerial(uint32(serial))
	return marked.Parse(content[:start]+strconv.FormatUint(uint64(next), 10)+content[end:], ";")
}

// raisesSerialOf reports whether the SOA record is the earlier zone's, but for the next serial.
// In CoreDNS's parser a parenthesis does not end a word, and nor does a line break within
// parentheses. So what looks like the serial may be the end of another field.
func (z *Zone) raisesSerialOf(earlier *Zone) bool {
	want, isSOA := dns.Copy(earlier.soa.RR).(*dns.SOA)
	if !isSOA {
		return false
	}
	want.Serial = nextSerial(want.Serial)
	return dns.IsDuplicate(z.soa.RR, want)
}
