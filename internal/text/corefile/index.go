package corefile

import (
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Index spares a run of many zones from going through all of a configuration's blocks for each.
type Index struct {
	config Config
	// These have places in config.Servers: by a key's zone, by each name above that, and by label.
	at, under, labelled map[string][]int
	kinds               [][]int
}

// NewIndex returns one that is safe for concurrent use.
func NewIndex(config Config) *Index {
	x := &Index{config: config, at: map[string][]int{}, under: map[string][]int{}, labelled: map[string][]int{}}
	places := make([]int, len(config.Servers))
	for i, server := range config.Servers {
		places[i] = i
		x.labelled[server.Label] = append(x.labelled[server.Label], i)
		for _, address := range server.Addresses {
			x.at[address.Zone] = append(x.at[address.Zone], i)
			for _, name := range dnsname.Ancestors(address.Zone) {
				x.under[name] = append(x.under[name], i)
			}
		}
	}
	x.kinds = lists.GroupBy(places, func(i int) string { return kindOf(config.Servers[i], i) })
	return x
}

// kindOf has all that a block can mean for a zone that it does not overlap: where it listens, and which plugins it has.
func kindOf(s Server, place int) string {
	if s.Has("kubernetes") || slices.ContainsFunc(s.Keys, HasVariable) {
		// These may stand for any zone.
		return fmt.Sprint(place)
	}
	ports := lists.Map(s.Addresses, func(a Address) string { return a.Port })
	plugins := lists.Map(s.Plugins, func(p Plugin) string { return p.Name })
	return fmt.Sprintf("%t %t %q %q %q", s.Label == "", s.Braced, ports, s.Hosts(), plugins)
}

// Around returns the configuration with the blocks at, above and below a zone, and of the others the
// first of each kind. Adding the zone's block or reviewing its names gives the same result with that as
// with the whole. It does not show which blocks name the zone's file.
func (x *Index) Around(zone string) Config {
	places := slices.Concat(x.at[zone], x.under[zone], x.labelled[zone])
	for _, name := range dnsname.Ancestors(zone) {
		places = append(places, x.at[name]...)
	}
	near := lists.SortedSet(places)
	isFar := func(i int) bool {
		_, found := slices.BinarySearch(near, i)
		return !found
	}
	for _, kind := range x.kinds {
		if first := lists.Find(kind, isFar); first != nil {
			places = append(places, *first)
		}
	}
	config := x.config
	config.Servers = lists.Map(lists.SortedSet(places), func(i int) Server { return x.config.Servers[i] })
	return config
}
