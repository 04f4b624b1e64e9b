package zonetext

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// blockLine is one record of dnsctl's block as text, with what decides its place there.
type blockLine struct {
	owner  string
	rrtype uint16
	text   string
}

// blockLines yields the records that the block has now.
func (z *Zone) blockLines() iter.Seq[blockLine] {
	return func(yield func(blockLine) bool) {
		texts := z.block
		for _, r := range z.records {
			if !r.inBlock {
				continue
			}
			if !yield(blockLine{r.owner, r.rrtype, texts[0]}) {
				return
			}
			texts = texts[1:]
		}
	}
}

func toLines(set *dnsprovider.RecordSet) ([]blockLine, error) {
	lines := make([]blockLine, len(set.Values))
	for i, value := range set.Values {
		rr, err := dns.NewRR(fmt.Sprintf("%s. %d IN %s %s", set.Name, set.TTL, set.Type, rdata.RFC1035.Encode(set.Type, value)))
		if err != nil || rr == nil {
			return nil, fmt.Errorf("%s %s: %q is not a valid value", set.Name, set.Type, value)
		}
		lines[i] = blockLine{set.Name, rr.Header().Rrtype, rr.String()}
		// The parser's copy of the name is needed only if it differs.
		if owner := ownerOf(rr); owner != set.Name {
			lines[i].owner = owner
		}
	}
	return lines, nil
}

// sortedLines orders records by reversed labels, which keeps each cluster's lines together.
func sortedLines(lines []blockLine) []string {
	slices.SortFunc(lines, func(a, b blockLine) int {
		return cmp.Or(compareLabels(a.owner, b.owner), cmp.Compare(a.rrtype, b.rrtype), strings.Compare(a.text, b.text))
	})
	return lists.Map(lines, func(line blockLine) string { return line.text })
}

// compareLabels orders names from their last label to their first. A name comes before those under it.
func compareLabels(a, b string) int {
	for {
		dotA, dotB := strings.LastIndexByte(a, '.'), strings.LastIndexByte(b, '.')
		if order := strings.Compare(a[dotA+1:], b[dotB+1:]); order != 0 {
			return order
		}
		if dotA < 0 || dotB < 0 {
			return cmp.Compare(dotA, dotB)
		}
		a, b = a[:dotA], b[:dotB]
	}
}
