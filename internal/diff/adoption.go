package diff

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file is about the sets that a spec asks to take over.

// adopts reports whether the cluster may take over a set that is not its own.
func (c *clusterDraft) adopts(set *dnsprovider.RecordSet) bool {
	return c.zone.adopts(set.Name) || c.zone.AllowAdopt && c.asksToAdopt(set)
}

func (c *clusterDraft) asksToAdopt(set *dnsprovider.RecordSet) bool {
	return slices.ContainsFunc(c.Adoptions[rrset.KeyOf(set)], func(from []string) bool { return slices.Equal(from, heldBy(set)) })
}

func heldBy(set *dnsprovider.RecordSet) []string {
	if set.Alias != nil {
		return []string{set.Alias.Host()}
	}
	return set.Values
}

// whySpecDoesNotAdopt returns "" unless the spec has asked for the set.
func (c *clusterDraft) whySpecDoesNotAdopt(set *dnsprovider.RecordSet) string {
	switch asked := c.Adoptions[rrset.KeyOf(set)]; {
	case len(asked) == 0:
		return ""
	case c.asksToAdopt(set):
		return "; the spec adopts it, but this run does not allow that"
	default:
		return "; the spec adopts it only while it holds " + strings.Join(asked[0], ", ")
	}
}

// adoptionOf returns the entry of spec.adopt that would take a set over, or "" if none could.
func adoptionOf(set *dnsprovider.RecordSet) string {
	if !slices.Contains(rdata.WritableTypes(), set.Type) {
		return ""
	}
	return fmt.Sprintf("{name: %s, type: %s, from: [%s]}", quoted(set.Name), set.Type, strings.Join(lists.Map(heldBy(set), quoted), ", "))
}

// quoted returns a JSON string, which YAML reads as the same text.
func quoted(text string) string {
	encoded, _ := json.Marshal(text) // Any string can be encoded.
	return string(encoded)
}
