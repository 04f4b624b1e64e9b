// Package zonetext reads a zone file and edits it as text: only dnsctl's marked block and the SOA
// serial ever change.
package zonetext

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/service/zonemark"
	"github.com/dnsctl/dnsctl/internal/text/marked"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const blockLabel = "records"

// Source says which zone a text holds and where it came from.
type Source struct {
	Origin string
	// Path appears in messages, and anchors $INCLUDE if Includes allows that directive.
	Path     string
	Includes bool
}

// Zone is a parsed zone file. It never changes, and so is safe for concurrent use.
type Zone struct {
	source Source
	text   marked.Text
	// records are in the file's order, and byName has their indices in the order of compareBackwards.
	records []record
	byName  []int32
	// block has, for each of the records that are in dnsctl's block, the line that a rewrite gives it.
	block []string
	soa   placed
	// mayInclude is set if the records may depend on other files too.
	mayInclude bool
}

// record is what is kept of a resource record. A zone may have hundreds of thousands.
type record struct {
	owner, value string
	ttl          uint32
	line         int32
	rrtype       uint16
	inBlock      bool
}

// placed is a resource record, with the span of text that ends with it.
type placed struct {
	dns.RR
	start, end int
	line       int
	inBlock    bool
}

// Parse reads a zone file as CoreDNS's file plugin does.
func Parse(content string, source Source) (*Zone, error) {
	// Room for a record a line spares the copies that growing takes. Few lines are shorter than this.
	const shortLine = 16
	zone := &Zone{source: source, records: make([]record, 0, min(strings.Count(content, "\n"), len(content)/shortLine))}
	if err := zone.scan(content, zone.add); err != nil {
		return nil, err
	}
	zone.index()
	return zone, nil
}

// Reparse is Parse, but returns the known zone, which may be nil, if that came from the same text.
func Reparse(known *Zone, content string, source Source) (*Zone, error) {
	if known != nil && known.source == source && known.text.Content == content && !known.mayInclude {
		return known, nil
	}
	return Parse(content, source)
}

// Text returns the file as it was parsed, or "" of a nil Zone.
func (z *Zone) Text() string {
	if z == nil {
		return ""
	}
	return z.text.Content
}

func (z *Zone) add(p placed) {
	z.records = append(z.records, z.recordOf(p))
	if p.inBlock {
		z.block = append(z.block, z.keep(p.String(), p))
	}
}

func (z *Zone) recordOf(p placed) record {
	header := p.Header()
	return record{z.keep(ownerOf(p.RR), p), z.keep(rdata.Value(p.RR), p), header.Ttl, int32(p.line), header.Rrtype, p.inBlock}
}

// keep returns the same text in a form that costs the least to hold: where the record's own lines have it, as a part of the file.
func (z *Zone) keep(text string, p placed) string {
	lines := z.text.Content[p.start:p.end]
	if at := strings.Index(lines, text); at >= 0 {
		return lines[at : at+len(text)]
	}
	// It may be a part of a longer text, which it would keep in memory.
	return strings.Clone(text)
}

// scan checks the file as a whole, and hands each record to visit.
func (z *Zone) scan(content string, visit func(placed)) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", z.source.Path, err)
		}
	}()
	if strings.HasPrefix(content, "\ufeff") {
		return errors.New("it starts with a byte-order mark, which CoreDNS cannot read: save it as UTF-8 without BOM")
	}
	z.text, err = marked.Parse(content, ";")
	if err != nil {
		return err
	}
	block, _ := z.text.Find(blockLabel)

	// The parser takes a byte at a time and stops at the end of a record's line, so the reader
	// tells where each record is.
	reader := strings.NewReader(content)
	parser, name, err := newParser(reader, z.source, func() { z.mayInclude = true })
	if err != nil {
		return err
	}
	offset, newlines := 0, 0
	for rr, ok := parser.Next(); ok; rr, ok = parser.Next() {
		p := placed{RR: rr, start: offset, end: len(content) - reader.Len()}
		offset, newlines = p.end, newlines+strings.Count(content[p.start:p.end], "\n")
		p.line = newlines
		if !strings.HasSuffix(content[:p.end], "\n") {
			p.line++
		}
		p.inBlock = p.end > block.BodyStart && p.end <= block.BodyEnd
		if err := z.noteSOA(p); err != nil {
			return err
		}
		visit(p)
	}
	if err := parser.Err(); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), name+": dns: "))
	}
	if z.soa.RR == nil {
		return fmt.Errorf("it has no SOA record for %s, so CoreDNS cannot serve it", z.source.Origin)
	}
	return nil
}

func (z *Zone) noteSOA(p placed) error {
	if p.Header().Rrtype != dns.TypeSOA {
		return nil
	}
	if name := ownerOf(p); name != z.source.Origin {
		return fmt.Errorf("line %d: the SOA record is for %s, but the file is named for %s", p.line, name, z.source.Origin)
	}
	// The output of a zone transfer ends with a second SOA, and CoreDNS would serve that one's serial.
	if z.soa.RR != nil {
		return fmt.Errorf("line %d: a second SOA record; remove it", p.line)
	}
	z.soa = p
	return nil
}

func ownerOf(rr dns.RR) string {
	return dnsname.Canonical(rdata.RFC1035.Unescape(rr.Header().Name))
}

// expanding matches the directives that stand for records.
var expanding = regexp.MustCompile(`(?im)^\$(?:INCLUDE|GENERATE)[ \t]`)

// ReadOnly says why the file must not be edited, or returns "".
func (z *Zone) ReadOnly() string {
	if slices.ContainsFunc(z.records, func(r record) bool { return r.rrtype == dns.TypeRRSIG }) {
		return z.source.Path + " is signed, and an edit would break its signatures; point dnsctl at the unsigned file"
	}
	block, _ := z.text.Find(blockLabel)
	if directive := expanding.FindString(z.text.Content[block.BodyStart:block.BodyEnd]); directive != "" {
		return fmt.Sprintf("dnsctl's block in %s has %s, which a rewrite would replace by its records; move it above the block",
			z.source.Path, strings.ToUpper(strings.TrimSpace(directive)))
	}
	if _, _, ok := z.serialSpan(); !ok {
		return "the SOA serial is not written out in " + z.source.Path + ", so dnsctl cannot raise it; move the SOA record there"
	}
	return ""
}

// Marked reports whether dnsctl created the zone.
func (z *Zone) Marked() bool {
	var zone dnsprovider.Zone
	z.ReadMark(&zone)
	return zone.Marked
}

// ReadMark sets what the comment on the file's first line says of the zone.
func (z *Zone) ReadMark(zone *dnsprovider.Zone) {
	zonemark.Read(zone, z.firstComment())
}

func (z *Zone) firstComment() string {
	firstLine, _, _ := strings.Cut(z.text.Content, "\n")
	return strings.TrimPrefix(firstLine, "; ")
}

// WithForeignParent returns the file's text with that mark. No record changes, so the serial stays.
func (z *Zone) WithForeignParent() string {
	comment := z.firstComment()
	return strings.Replace(z.text.Content, comment, zonemark.WithForeignParent(comment), 1)
}
