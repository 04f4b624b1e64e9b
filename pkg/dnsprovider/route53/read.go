package route53

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	r53 "github.com/aws/aws-sdk-go-v2/service/route53"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// pageSize is the most sets that Route 53 lists at once.
const pageSize = 300

// spareSets are listed beyond a limit, since the sets of a name count only if the page has them all.
const spareSets = 10

// Get implements dnsprovider.Provider.
func (p *Provider) Get(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, error) {
	sets, _, err := p.Scan(ctx, zone, names)
	return sets, err
}

// Scan implements dnsprovider.Scanner. It seeks to the first name that it has not read and takes
// every wanted name that the page covers, so its cost follows the names and not the zone.
func (p *Provider) Scan(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, []dnsprovider.Glimpse,
	error) {
	unread := make([]position, len(names))
	for i, name := range names {
		unread[i] = positionOf(name)
	}
	slices.SortFunc(unread, func(a, b position) int { return strings.Compare(a.dotted, b.dotted) })
	unread = slices.Compact(unread)

	var sets []dnsprovider.RecordSet
	var seen passed
	for len(unread) > 0 {
		listed, err := p.listFrom(ctx, zone, unread[0], pageSize)
		if err != nil {
			return nil, nil, err
		}
		seen.add(listed)
		var read []position
		read, unread = listed.split(unread)
		for _, wanted := range read {
			sets = append(sets, listed.sets[wanted.name]...)
		}
	}
	return sets, seen.glimpses(), nil
}

// split returns the positions that the page includes, and the rest. They are in dotted order from the page's first,
// so it need not look at those past its end, which may be most of a fleet's. It reuses the list for the rest.
func (s page) split(sorted []position) (included, rest []position) {
	end := 1
	for end < len(sorted) && (s.next == nil || sorted[end].dotted < s.next.dotted) {
		end++
	}
	included = lists.Filter(sorted[:end], s.includes)
	missed := lists.Filter(sorted[:end], func(p position) bool { return !s.includes(p) })
	rest = sorted[len(included):]
	copy(rest, missed)
	return included, rest
}

// Below implements dnsprovider.Browser. A name and all that is under it are neighbours in a listing.
func (p *Provider) Below(ctx context.Context, zone dnsprovider.Zone, name string, limit int) ([]dnsprovider.RecordSet, error) {
	// Mostly little is there, and the rest of a full page would be decoded for nothing.
	size := min(limit, pageSize-spareSets) + spareSets
	var sets []dnsprovider.RecordSet
	for from := new(positionOf(name)); from != nil && dnsname.Within(from.name, name) && len(sets) < limit; {
		listed, err := p.listFrom(ctx, zone, *from, size)
		if err != nil {
			return nil, err
		}
		for _, held := range slices.Sorted(maps.Keys(listed.sets)) {
			if dnsname.Within(held, name) && (listed.next == nil || held != listed.next.name) {
				sets = append(sets, listed.sets[held]...)
			}
		}
		from, size = listed.next, pageSize
	}
	return sets, nil
}

// position is a name's place in a listing, which sorts by reversed labels. The documented order is
// by ASCII with the dots left in. Servers that imitate Route 53 compare label by label. A character
// such as * is stored as \052, which sorts elsewhere. A name that was missed would pass for a free
// one, so it counts as read only if each of these orders puts it on the page.
type position struct {
	name string
	// dotted has the characters as they are, and the other two as they are stored.
	dotted, escaped, labelled string
}

func positionOf(name string) position { return positionOfStored(strings.ReplaceAll(name, "*", `\052`)) }

// positionOfStored takes a name as Route 53 spells it. An escaped dot in it ends no label.
func positionOfStored(stored string) position {
	labels := strings.Split(dnsname.Canonical(stored), ".")
	slices.Reverse(labels)
	escaped := strings.Join(labels, ".") + "."
	return position{
		name: decodeName(&stored), dotted: rdata.Route53.Unescape(escaped), escaped: escaped, labelled: strings.Join(labels, "\x00"),
	}
}

func (p position) before(other position) bool {
	return p.dotted < other.dotted && p.escaped < other.escaped && p.labelled < other.labelled
}

// stored returns the name as Route 53 spells it.
func (p position) stored() string {
	labels := strings.Split(p.labelled, "\x00")
	slices.Reverse(labels)
	return strings.Join(labels, ".") + "."
}

// page is a part of the listing, from first up to but not including next.
type page struct {
	first position
	next  *position // nil at the end of the zone
	sets  map[string][]dnsprovider.RecordSet
}

func (s page) includes(p position) bool {
	return p == s.first || s.first.before(p) && (s.next == nil || p.before(*s.next))
}

// listFrom reads one page of this size, or more while the sets of the first name go on.
func (p *Provider) listFrom(ctx context.Context, zone dnsprovider.Zone, first position, size int) (page, error) {
	listed := page{first: first, sets: map[string][]dnsprovider.RecordSet{}}
	input := &r53.ListResourceRecordSetsInput{
		HostedZoneId:    &zone.ID,
		StartRecordName: aws.String(first.stored()),
		MaxItems:        aws.Int32(int32(size)),
	}
	for {
		reply, err := p.listPage(ctx, zone, input)
		if err != nil {
			return page{}, err
		}
		for _, stored := range reply.ResourceRecordSets {
			set := decodeSet(stored)
			listed.sets[set.Name] = append(listed.sets[set.Name], set)
		}
		if !reply.IsTruncated {
			return listed, nil
		}
		if next := positionOfStored(aws.ToString(reply.NextRecordName)); next != first {
			listed.next = &next
			return listed, nil
		}
		if err := turnPage(input, reply); err != nil {
			return page{}, err
		}
		input.MaxItems = aws.Int32(pageSize)
	}
}
