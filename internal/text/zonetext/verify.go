package zonetext

import (
	"fmt"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// verify reads the edited text back. A record can inherit its name, origin or TTL from the lines
// above it, so leaving its bytes alone does not prove that it means what it did.
func (z *Zone) verify(content string, changes []dnsprovider.Change, changed changeIndex) error {
	// Only the records at the changed names are kept, so that a large zone is not in memory twice.
	edited, users := &Zone{source: z.source}, z.compareUsersRecords()
	edited.records = make([]record, 0, countNewRecords(changes))
	err := edited.scan(content, func(p placed) {
		users.next(p, edited)
		if changed.hasName(ownerOf(p)) {
			edited.records = append(edited.records, edited.recordOf(p))
		}
	})
	if err != nil {
		return fmt.Errorf("the edit would break the file: %w", err)
	}
	if !edited.raisesSerialOf(z) {
		return fmt.Errorf("%s:%d: dnsctl cannot tell which word of the SOA record is its serial; put a space before each of its fields",
			z.source.Path, z.soa.line)
	}
	if r := users.firstUnmatched(); r != nil {
		return fmt.Errorf("%s:%d: this record takes its name or TTL from dnsctl's block, and would change with it; "+
			"move it above the block", z.source.Path, r.line)
	}

	edited.index()
	for _, change := range changes {
		name, recordType := change.Set().Name, change.Set().Type
		if !edited.set(name, recordType).Equal(change.New) {
			return fmt.Errorf("%s %s would not read back from %s as it was written", name, recordType, z.source.Path)
		}
		if types := edited.typesAt(name); change.New != nil && len(types) > 1 && slices.Contains(types, "CNAME") {
			return fmt.Errorf("%w: %s would hold a CNAME beside other records", dnsprovider.ErrConflict, name)
		}
	}
	return nil
}

// comparison matches the user's records from before an edit, one by one, with those after it.
type comparison struct {
	unmatched []record
	// untouched is the number of lines above the block, or above the last line if there is no block.
	untouched int
	differs   bool
}

func (z *Zone) compareUsersRecords() *comparison {
	above := z.text.Content
	if len(z.text.Blocks) > 0 {
		above = above[:z.text.Blocks[0].Start]
	}
	return &comparison{unmatched: z.records, untouched: strings.Count(above, "\n")}
}

// firstUnmatched returns nil if every record of the user's has been matched.
func (c *comparison) firstUnmatched() *record {
	for len(c.unmatched) > 0 && (c.unmatched[0].inBlock || c.unmatched[0].rrtype == dns.TypeSOA) {
		c.unmatched = c.unmatched[1:]
	}
	if len(c.unmatched) == 0 {
		return nil
	}
	return &c.unmatched[0]
}

func (c *comparison) next(p placed, edited *Zone) {
	before := c.firstUnmatched()
	if before == nil || c.differs || p.inBlock || p.Header().Rrtype == dns.TypeSOA {
		return
	}
	// Nothing is inherited upwards, so a record on the untouched lines needs no look.
	if p.line > c.untouched {
		after := edited.recordOf(p)
		after.line = before.line
		c.differs = after != *before
	}
	if !c.differs {
		c.unmatched = c.unmatched[1:]
	}
}
