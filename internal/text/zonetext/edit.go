package zonetext

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/service/zonemark"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	blockNotice = "; dnsctl rewrites this block. Put your own records above it."
	// maxSetBytes leaves room for the header, the question and the NS set in a 64 KiB message.
	maxSetBytes = 60000
	// recordOverhead is what a record takes in a message beside its value.
	recordOverhead = 16
)

// Check says why a zone file could not hold the new sets.
func Check(changes []dnsprovider.Change) error {
	for _, change := range changes {
		set := change.New
		if set == nil {
			continue
		}
		if set.Alias != nil {
			return fmt.Errorf("%s %s is an alias, which a zone file cannot hold", set.Name, set.Type)
		}
		size := 0
		for _, value := range set.Values {
			size += recordOverhead + len(value)
		}
		if size > maxSetBytes {
			return fmt.Errorf("%s %s takes %d bytes, and one DNS answer has room for %d", set.Name, set.Type, size, maxSetBytes)
		}
	}
	return nil
}

// Apply returns the file's text with all the changes made and the serial raised.
func (z *Zone) Apply(changes []dnsprovider.Change) (string, error) {
	if reason := z.ReadOnly(); reason != "" {
		return "", errors.New(reason)
	}
	if err := Check(changes); err != nil {
		return "", err
	}
	changed := indexChanges(changes)
	lines, err := z.blockAfter(changes, changed)
	if err != nil {
		return "", err
	}
	raised, err := z.withNextSerial()
	if err != nil {
		return "", err
	}
	var content string
	if len(lines) > 0 {
		content = raised.Put(blockLabel, append([]string{blockNotice}, lines...))
	} else {
		content = raised.Remove(blockLabel)
	}
	return content, z.verify(content, changes, changed)
}

// blockAfter returns the block's records once the changes are made, one a line.
func (z *Zone) blockAfter(changes []dnsprovider.Change, changed changeIndex) ([]string, error) {
	block := make([]blockLine, 0, len(z.block)+countNewRecords(changes))
	for i, change := range changes {
		key := rrset.KeyOf(change.Set())
		current := z.set(key.Name, key.Type)
		switch {
		case !dnsname.Within(key.Name, z.source.Origin):
			return nil, fmt.Errorf("%s is outside the zone %s", key.Name, z.source.Origin)
		case changed.first(key) < i:
			return nil, fmt.Errorf("%s %s is changed twice in one batch", key.Name, key.Type)
		case !current.Equal(change.Old):
			return nil, fmt.Errorf("%w: %s %s", dnsprovider.ErrConflict, key.Name, key.Type)
		case current != nil && current.ReadOnly != "":
			return nil, fmt.Errorf("%w: %s %s: %s", dnsprovider.ErrConflict, key.Name, key.Type, current.ReadOnly)
		}
		if change.New != nil {
			lines, err := toLines(change.New)
			if err != nil {
				return nil, err
			}
			block = append(block, lines...)
		}
	}
	for line := range z.blockLines() {
		if changed.first(rrset.Key{Name: line.owner, Type: dns.Type(line.rrtype).String()}) < 0 {
			block = append(block, line)
		}
	}
	return sortedLines(block), nil
}

func countNewRecords(changes []dnsprovider.Change) (count int) {
	for _, change := range changes {
		if change.New != nil {
			count += len(change.New.Values)
		}
	}
	return count
}

// New returns the text of a zone that holds only its SOA, its NS set and their addresses.
func New(zone dnsprovider.NewZone, now time.Time) string {
	servers := slices.Sorted(maps.Keys(zone.NameServers))
	if len(servers) == 0 {
		// The name that RFC 6303 allows for a zone that is served but not delegated.
		servers = []string{"localhost"}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "; %s\n$ORIGIN %s.\n$TTL 3600\n", zonemark.Text(zone), zone.Name)
	// The last field is how long a missing name stays cached, which a new cluster wants short.
	fmt.Fprintf(&text, "@\tIN\tSOA\t%s. hostmaster %d 7200 1800 1209600 60\n", servers[0], uint32(now.Unix()))
	for _, server := range servers {
		fmt.Fprintf(&text, "@\tIN\tNS\t%s.\n", server)
	}
	for _, server := range servers {
		if dnsname.Within(server, zone.Name) {
			for _, addr := range zone.NameServers[server] {
				fmt.Fprintf(&text, "%s.\tIN\t%s\t%s\n", server, rdata.AddressType(addr), addr)
			}
		}
	}
	return text.String()
}
