package test

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// setsByKey is some of a zone's records.
type setsByKey map[rrset.Key]*dnsprovider.RecordSet

func indexSets(sets []dnsprovider.RecordSet) setsByKey {
	index := setsByKey{}
	for _, set := range sets {
		index[rrset.KeyOf(&set)] = &set
	}
	return index
}

func (s setsByKey) at(name string) []*dnsprovider.RecordSet {
	var sets []*dnsprovider.RecordSet
	for _, key := range rrset.SortedKeys(s) {
		if key.Name == name {
			sets = append(sets, s[key])
		}
	}
	return sets
}

// with returns the sets with one more, in the place of those that it collides with.
func (s setsByKey) with(set *dnsprovider.RecordSet) setsByKey {
	next := maps.Clone(s)
	maps.DeleteFunc(next, func(key rrset.Key, _ *dnsprovider.RecordSet) bool {
		return key.Name == set.Name && rrset.Collide(key.Type, set.Type)
	})
	next[rrset.KeyOf(set)] = set
	return next
}

// changesTo returns what makes these sets into the others.
func (s setsByKey) changesTo(others setsByKey) []dnsprovider.Change {
	both := setsByKey{}
	maps.Copy(both, s)
	maps.Copy(both, others)
	var changes []dnsprovider.Change
	for _, key := range rrset.SortedKeys(both) {
		if !s[key].Equal(others[key]) {
			changes = append(changes, dnsprovider.Change{Old: s[key], New: others[key]})
		}
	}
	return changes
}

func isRealSet(set *dnsprovider.RecordSet) bool { return set != nil && !precreate.IsPlaceholder(set) }

func isAddressSet(set *dnsprovider.RecordSet) bool { return rdata.IsAddressOrCNAME(set.Type) }

func isRealAddress(set *dnsprovider.RecordSet) bool { return isRealSet(set) && isAddressSet(set) }

// snapshot is what the stores held at one moment.
type snapshot struct {
	// zone is nil while there is none.
	zone *dnsprovider.Zone
	sets setsByKey
	// delegation is the zone's NS set and glue in the parent.
	delegation setsByKey
}

func (h *history) readStores() snapshot {
	browser := h.parentStore.direct().(dnsprovider.Browser)
	state := snapshot{delegation: indexSets(got(browser.Below(h.Context(), h.parent, dev, 100)))}

	provider := h.store.direct()
	zones := got(provider.Zones(h.Context(), dnsprovider.ZoneQuery{Name: dev}))
	switch {
	case len(zones) == 0:
		return state
	case len(zones) > 1:
		h.failf("one zone", "there are %d zones called %s", len(zones), dev)
	}
	state.zone = &got(provider.Zones(h.Context(), dnsprovider.ZoneQuery{ID: zones[0].ID}))[0]
	if h.traits.ImplicitZones {
		// Such a store has no NS set of its own, so the specs' servers stand for it.
		state.zone.NameServers = []string{specNameServer}
	}
	names := recordNames()
	for _, cluster := range fleetNames {
		names = append(names, inventoryKey(cluster).Name)
	}
	state.sets = indexSets(got(provider.Get(h.Context(), *state.zone, names)))
	return state
}

func (s snapshot) nsSet() *dnsprovider.RecordSet {
	return s.delegation[rrset.Key{Name: dev, Type: "NS"}]
}

// isDelegated reports whether the zone exists and the parent names its servers.
func (s snapshot) isDelegated() bool {
	return s.zone != nil && s.nsSet() != nil && slices.Equal(s.nsSet().Values, s.zone.NameServers)
}

// isDangling reports whether the parent names the servers of a zone that is gone.
func (s snapshot) isDangling() bool { return s.nsSet() != nil && !s.isDelegated() }

// String leaves out the name servers, which a cloud picks anew for each zone.
func (s snapshot) String() string {
	zone := fmt.Sprintf("zone exists: %t, delegated: %t, sets in the parent: %d", s.zone != nil, s.isDelegated(), len(s.delegation))
	lines := []string{zone}
	for _, key := range rrset.SortedKeys(s.sets) {
		lines = append(lines, setText(s.sets[key]))
	}
	return "    " + strings.Join(lines, "\n    ")
}

func setText(set *dnsprovider.RecordSet) string {
	if set == nil {
		return "nothing"
	}
	return set.Name + " " + rrset.Describe(set)
}

func inventoryKey(cluster string) rrset.Key {
	return rrset.Key{Name: inDev("_dnsctl." + cluster), Type: "TXT"}
}

func isInventoryName(name string) bool { return strings.HasPrefix(name, "_dnsctl.") }

// inventory reads a cluster's inventory as docs/formats.md describes it, without the product's code.
func (s snapshot) inventory(cluster string) (serial int, digests map[rrset.Key]string) {
	set := s.sets[inventoryKey(cluster)]
	if set == nil {
		return 0, nil
	}
	digests = map[rrset.Key]string{}
	for word := range strings.FieldsSeq(strings.Join(set.Values, " ")) {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "serial":
			serial = got(strconv.Atoi(value))
		case "sets", "handover":
			for entry := range strings.SplitSeq(value, ",") {
				fields := strings.Split(entry, ":")
				name, isAbsolute := strings.CutSuffix(fields[0], ".")
				if !isAbsolute {
					name = inDev(name + "." + cluster)
				}
				for pair := range slices.Chunk(fields[1:], 2) {
					digests[rrset.Key{Name: name, Type: pair[0]}] = pair[1]
				}
			}
		}
	}
	return serial, digests
}

func digestOf(set *dnsprovider.RecordSet) string {
	hash := sha256.New()
	for _, field := range append([]string{set.Name, set.Type, fmt.Sprint(set.TTL)}, set.Values...) {
		fmt.Fprintf(hash, "%d:%s", len(field), field)
	}
	return strings.ToLower(base32.StdEncoding.EncodeToString(hash.Sum(nil)[:5]))
}

// lists reports whether a cluster's inventory lists the set with its present digest.
func (s snapshot) lists(cluster string, set *dnsprovider.RecordSet) bool {
	_, digests := s.inventory(cluster)
	return digests[rrset.KeyOf(set)] == digestOf(set)
}

// owners returns those of the clusters whose inventories list the set.
func (s snapshot) owners(set *dnsprovider.RecordSet, among []string) []string {
	var owners []string
	for _, cluster := range among {
		if s.lists(cluster, set) {
			owners = append(owners, cluster)
		}
	}
	return owners
}
