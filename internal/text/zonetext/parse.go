// Package zonetext reads a zone file and edits it as text: only dnsctl's marked block and the SOA
// serial ever change.
package zonetext

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/service/zonemark"
	"github.com/dnsctl/dnsctl/internal/text/marked"
	"github.com/dnsctl/dnsctl/internal/util/lists"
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

// Zone is a parsed zone file.
type Zone struct {
	source  Source
	text    marked.Text
	records []record
	byName  map[string][]record
	soa     record
}

// record is one resource record, with the span of text that ends with it.
type record struct {
	dns.RR
	start, end int
	line       int
	inBlock    bool
}

// Parse reads a zone file as CoreDNS's file plugin does.
func Parse(content string, source Source) (*Zone, error) {
	zone := &Zone{source: source, byName: map[string][]record{}}
	if err := zone.parse(content); err != nil {
		return nil, fmt.Errorf("%s: %w", source.Path, err)
	}
	return zone, nil
}

func (z *Zone) parse(content string) (err error) {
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
	parser, name, err := newParser(reader, z.source)
	if err != nil {
		return err
	}
	offset, newlines := 0, 0
	for rr, ok := parser.Next(); ok; rr, ok = parser.Next() {
		r := record{RR: rr, start: offset, end: len(content) - reader.Len()}
		offset, newlines = r.end, newlines+strings.Count(content[r.start:r.end], "\n")
		r.line = newlines
		if !strings.HasSuffix(content[:r.end], "\n") {
			r.line++
		}
		r.inBlock = r.end > block.BodyStart && r.end <= block.BodyEnd
		if err := z.add(r); err != nil {
			return err
		}
	}
	if err := parser.Err(); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), name+": dns: "))
	}
	if z.soa.RR == nil {
		return fmt.Errorf("it has no SOA record for %s, so CoreDNS cannot serve it", z.source.Origin)
	}
	return nil
}

func (z *Zone) add(r record) error {
	name := ownerOf(r)
	if r.Header().Rrtype == dns.TypeSOA {
		if name != z.source.Origin {
			return fmt.Errorf("line %d: the SOA record is for %s, but the file is named for %s", r.line, name, z.source.Origin)
		}
		// The output of a zone transfer ends with a second SOA, and CoreDNS would serve that one's serial.
		if z.soa.RR != nil {
			return fmt.Errorf("line %d: a second SOA record; remove it", r.line)
		}
		z.soa = r
	}
	z.records = append(z.records, r)
	z.byName[name] = append(z.byName[name], r)
	return nil
}

func ownerOf(rr dns.RR) string {
	return dnsname.Canonical(rdata.RFC1035.Unescape(rr.Header().Name))
}

func typeOf(rr dns.RR) string {
	return dns.Type(rr.Header().Rrtype).String()
}

// expanding matches the directives that stand for records.
var expanding = regexp.MustCompile(`(?im)^\$(?:INCLUDE|GENERATE)[ \t]`)

// ReadOnly says why the file must not be edited, or returns "".
func (z *Zone) ReadOnly() string {
	if slices.ContainsFunc(z.records, func(r record) bool { return r.Header().Rrtype == dns.TypeRRSIG }) {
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

// NameServers returns the zone's own NS set.
func (z *Zone) NameServers() []string {
	if set := z.set(z.source.Origin, "NS"); set != nil {
		return set.Values
	}
	return nil
}

// Get returns every set at exactly these names.
func (z *Zone) Get(names []string) []dnsprovider.RecordSet {
	var sets []dnsprovider.RecordSet
	for _, name := range lists.SortedSet(names) {
		for _, recordType := range z.typesAt(name) {
			sets = append(sets, *z.set(name, recordType))
		}
	}
	return sets
}

func (z *Zone) typesAt(name string) []string {
	var types []string
	for _, r := range z.byName[name] {
		types = append(types, typeOf(r))
	}
	slices.Sort(types)
	return slices.Compact(types)
}

func (z *Zone) set(name, recordType string) *dnsprovider.RecordSet {
	var set *dnsprovider.RecordSet
	for _, r := range z.byName[name] {
		if typeOf(r) != recordType {
			continue
		}
		if set == nil {
			set = &dnsprovider.RecordSet{Name: name, Type: recordType, TTL: r.Header().Ttl}
		}
		set.TTL = min(set.TTL, r.Header().Ttl)
		set.Values = append(set.Values, rdata.Value(r.RR))
		if !r.inBlock && set.ReadOnly == "" {
			set.ReadOnly = fmt.Sprintf("it is outside dnsctl's block, at %s:%d", z.source.Path, r.line)
		}
	}
	if set != nil {
		slices.Sort(set.Values)
		set.Values = slices.Compact(set.Values)
	}
	return set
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

// Contents returns every set but the SOA, the zone's own NS set and its servers' addresses.
func (z *Zone) Contents() []dnsprovider.RecordSet {
	servers := z.NameServers()
	return lists.Filter(z.Below(""), func(set dnsprovider.RecordSet) bool {
		isRequired := set.Name == z.source.Origin && (set.Type == "SOA" || set.Type == "NS")
		// An address in dnsctl's block is a cluster's, even at a name server's name.
		isGlue := slices.Contains(servers, set.Name) && (set.Type == "A" || set.Type == "AAAA") && set.ReadOnly != ""
		return !isRequired && !isGlue
	})
}

// Below returns the sets at and under a name.
func (z *Zone) Below(domain string) []dnsprovider.RecordSet {
	names := slices.Collect(maps.Keys(z.byName))
	return z.Get(lists.Filter(names, func(name string) bool { return dnsname.Within(name, domain) }))
}
