// Package rrset indexes record sets by name and type.
package rrset

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Key is the name and type of a set.
type Key struct{ Name, Type string }

// KeyOf returns the set's name and type.
func KeyOf(set *dnsprovider.RecordSet) Key { return Key{Name: set.Name, Type: set.Type} }

// Compare orders keys by name, and then by type.
func (k Key) Compare(other Key) int {
	return cmp.Or(strings.Compare(k.Name, other.Name), strings.Compare(k.Type, other.Type))
}

// SortedKeys returns the keys of a map in order.
func SortedKeys[V any](byKey map[Key]V) []Key {
	keys := slices.Grow([]Key(nil), len(byKey))
	keys = slices.AppendSeq(keys, maps.Keys(byKey))
	slices.SortFunc(keys, Key.Compare)
	return keys
}

// ByName holds the sets at each name. A name that is known to have none has an empty entry.
type ByName map[string][]dnsprovider.RecordSet

// Index returns the sets by their names.
func Index(sets []dnsprovider.RecordSet) ByName {
	index := ByName{}
	for _, set := range sets {
		index[set.Name] = append(index[set.Name], set)
	}
	return index
}

// Get returns the set of this name and type, unless there is none or it has a routing policy.
func (r ByName) Get(key Key) *dnsprovider.RecordSet {
	for i, set := range r[key.Name] {
		if set.Type == key.Type && set.Policy == "" {
			return &r[key.Name][i]
		}
	}
	return nil
}

// At returns the sets at a name.
func (r ByName) At(name string) []dnsprovider.RecordSet { return r[name] }

// Collide reports whether one name cannot hold sets of both types.
func Collide(a, b string) bool {
	return a == b || a == "CNAME" || b == "CNAME"
}

// Describe returns the set's type and data, for a message.
func Describe(set *dnsprovider.RecordSet) string {
	return set.Type + " " + set.Data()
}

// Target returns the name that a CNAME or an alias leads to, or "" for any other set.
func Target(set *dnsprovider.RecordSet) string {
	switch {
	case set.Alias != nil:
		return set.Alias.Host()
	case set.Type == "CNAME" && len(set.Values) > 0:
		return set.Values[0]
	}
	return ""
}
