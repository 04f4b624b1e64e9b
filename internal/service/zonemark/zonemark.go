// Package zonemark is the text by which dnsctl knows the zones that it created.
package zonemark

import (
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	created = "Created by dnsctl."
	foreign = "Delegated from another provider."
)

// Text returns the comment or description of a new zone.
func Text(zone dnsprovider.NewZone) string {
	if zone.ForeignParent {
		return created + " " + foreign
	}
	return created
}

// Read sets what a zone's comment or description says of it.
func Read(zone *dnsprovider.Zone, text string) {
	zone.Marked = strings.HasPrefix(text, created)
	zone.ForeignParent = zone.Marked && strings.Contains(text, foreign)
}

// WithForeignParent returns a comment or description that also says that the zone's parent is at
// another provider. What a user has added to it stays. The text of someone else's zone does not change.
func WithForeignParent(text string) string {
	rest, isMarked := strings.CutPrefix(text, created)
	if !isMarked || strings.Contains(rest, foreign) {
		return text
	}
	return created + " " + foreign + rest
}

// WithoutRequired drops the SOA and NS sets that every cloud zone is created with.
func WithoutRequired(zone dnsprovider.Zone, sets []dnsprovider.RecordSet) []dnsprovider.RecordSet {
	return slices.DeleteFunc(sets, func(set dnsprovider.RecordSet) bool {
		return set.Name == zone.Name && (set.Type == "SOA" || set.Type == "NS")
	})
}
