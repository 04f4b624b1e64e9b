package dnsprovider

import (
	"slices"
	"strconv"
	"strings"
)

// RecordSet is all the records of one name and type.
type RecordSet struct {
	Name string `json:"name"`
	Type string `json:"type"`
	TTL  uint32 `json:"ttl"`
	// Values are sorted and canonical: addresses as net/netip prints them, host names like all
	// names here, TXT as plain text with no quoting, and the rest as in a zone file.
	Values []string `json:"values"`
	// Alias stands in for TTL and Values.
	Alias *Alias `json:"alias,omitempty"`
	// Policy describes the routing policy of a set that has one. Several such sets can share a
	// name and type; dnsctl reads them and never changes them.
	Policy string `json:"policy,omitempty"`
	// ReadOnly, if not empty, says why the store will not let dnsctl change this set.
	ReadOnly string `json:"-"`
	// Stored is the provider's own form of a set that it read, for a store that deletes only what
	// is repeated to the letter.
	Stored any `json:"-"`
}

// Alias points an A or AAAA set at a load balancer.
type Alias struct {
	DNSName              string `json:"dnsName"`
	ZoneID               string `json:"zoneID"`
	EvaluateTargetHealth bool   `json:"evaluateTargetHealth"`
}

// Host returns the load balancer's own name, of which dualstack.NAME is another spelling.
func (a Alias) Host() string {
	return strings.TrimPrefix(a.DNSName, "dualstack.")
}

// Change replaces Old by New, which have one name and type. A nil set is one that is absent, and at
// most one of them is. Old may lack Stored, as it does when it comes from a saved plan.
type Change struct {
	Old, New *RecordSet
}

// Set returns the set that the change is about: New, or Old for a deletion.
func (c Change) Set() *RecordSet {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// Equal reports whether two sets give the same answers. Two nil sets are equal.
func (s *RecordSet) Equal(other *RecordSet) bool {
	if s == nil || other == nil {
		return s == other
	}
	if s.Name != other.Name || s.Type != other.Type || s.Policy != other.Policy {
		return false
	}
	if a, b := s.Alias, other.Alias; a != nil || b != nil {
		return a != nil && b != nil && a.Host() == b.Host() && a.ZoneID == b.ZoneID &&
			a.EvaluateTargetHealth == b.EvaluateTargetHealth
	}
	return s.TTL == other.TTL && slices.Equal(s.Values, other.Values)
}

// Data describes what the set holds, for people to read.
func (s *RecordSet) Data() string {
	values := slices.Clone(s.Values)
	if s.Type == "TXT" {
		for i, value := range values {
			values[i] = strconv.Quote(value)
		}
	}
	if s.Alias != nil {
		values = []string{"alias " + s.Alias.DNSName}
	}
	data := strings.Join(values, ", ")
	if s.Policy != "" {
		data += " (" + s.Policy + ")"
	}
	return data
}
