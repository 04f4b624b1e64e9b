package main

import (
	"fmt"
	"slices"
	"strings"
)

const (
	parentZone  = "example.com"
	sharedZone  = "dev." + parentZone
	reverseZone = "10.in-addr.arpa"
)

// shape is a fleet of any size, and its store.
type shape struct {
	store store
	// zoneEach gives each cluster a zone of its own.
	zoneEach bool
	// namesakes gives all of those zones the same name, as when each network has its own.
	namesakes bool
	// With delegation, the run creates the zones too, where the store can.
	wildcards, delegation, pointers bool
	// removal is for the plainest and the fullest shape, since a cloud's rate makes each further run take minutes.
	removal bool
}

func allShapes() []shape {
	var shapes []shape
	for _, store := range stores() {
		features := []shape{
			{removal: true}, {wildcards: true}, {delegation: true}, {pointers: true},
			{wildcards: true, delegation: true, pointers: true, removal: true},
		}
		if store.isPlainOnly {
			features = features[:1]
		}
		for _, zoneEach := range []bool{false, true} {
			for _, s := range features {
				s.store, s.zoneEach = store, zoneEach
				shapes = append(shapes, s)
			}
		}
		if store.zoneID != nil {
			for _, pointers := range []bool{false, true} {
				shapes = append(shapes, shape{store: store, zoneEach: true, namesakes: true, pointers: pointers, removal: true})
			}
		}
	}
	return shapes
}

func (s shape) String() string {
	words := []string{s.store.name, "one zone"}
	if s.zoneEach {
		words[1] = "a zone each"
	}
	if s.namesakes {
		words = append(words, "all of one name")
	}
	switch {
	case s.wildcards && s.delegation && s.pointers:
		words = append(words, "all three")
	case s.wildcards:
		words = append(words, "wildcards")
	case s.delegation:
		words = append(words, "delegation")
	case s.pointers:
		words = append(words, "PTR records")
	default:
		words = append(words, "plain")
	}
	return strings.Join(words, ", ")
}

// cluster returns the name and the zone of the fleet's cluster with this number.
func (s shape) cluster(i int) (name, zone string) {
	if s.zoneEach && !s.namesakes {
		name = fmt.Sprintf("c%d.%s", i, parentZone)
		return name, name
	}
	return fmt.Sprintf("c%d.%s", i, sharedZone), sharedZone
}

func (s shape) createsZones() bool {
	return s.store.zones == onlyByDnsctl || s.delegation && s.store.zones == byEither
}

// existingZones returns those that are there before the first run.
func (s shape) existingZones(size int) []string {
	var zones []string
	for i := range size {
		if _, zone := s.cluster(i); !s.createsZones() {
			zones = append(zones, zone)
		}
	}
	if !s.namesakes {
		zones = slices.Compact(zones)
	}
	if s.delegation {
		zones = append(zones, parentZone)
	}
	if s.pointers {
		zones = append(zones, reverseZone)
	}
	return zones
}

func (s shape) documents(size int) string {
	var text strings.Builder
	for i := range size {
		name, _ := s.cluster(i)
		fmt.Fprintf(&text, "---\napiVersion: dnsctl/v1alpha1\nkind: ClusterDNS\nmetadata: {name: %s}\nspec:\n", name)
		fmt.Fprintf(&text, "  api: {target: 10.0.%d.%d, reverse: %t}\n", i/250, 1+i%250, s.pointers)
		if s.wildcards {
			fmt.Fprintf(&text, "  records: [{name: '*.%s', target: 192.0.2.1}]\n", name)
		}
		text.WriteString(s.zoneField(i))
	}
	return text.String()
}

// zoneField returns the spec's zone for the fleet's cluster with this number.
func (s shape) zoneField(i int) string {
	_, zone := s.cluster(i)
	text := fmt.Sprintf("  zone:\n    name: %s\n    create: %t\n", zone, s.createsZones())
	if s.namesakes {
		text = fmt.Sprintf("  zone:\n    id: %s\n", s.store.zoneID(i))
	}
	if s.delegation {
		text += "    delegateFrom: same\n"
	}
	if s.createsZones() && !s.store.assignsServers {
		text += "    nameServers: {ns.example.net: []}\n"
	}
	return text
}

// measure applies a fleet to a new store, and again with nothing left to do. With removal, it then
// prunes half of the fleet and deletes the rest.
func (s shape) measure(size int) []cell {
	b := newBench()
	defer b.close()
	server := s.store.start(b, s.existingZones(size))
	b.write("fleet.yaml", s.documents(size))
	first := b.apply(fmt.Sprint(size, ", first run"), server, "fleet.yaml")
	again := b.apply(fmt.Sprint(size, ", nothing to do"), server, "fleet.yaml")

	if s.store.maxRequests != nil && s.zoneEach && !s.delegation {
		zones := size
		if s.pointers {
			zones++
		}
		first.atMost(s.store.maxRequests(zones), float64(first.requests), "requests")
	}
	if !s.removal {
		return []cell{first, again}
	}
	return []cell{first, again, s.pruneHalf(b, server, size), s.deleteAll(b, server, size)}
}

func (s shape) pruneHalf(b *bench, server server, size int) cell {
	b.write("half.yaml", s.documents(size/2))
	args := []string{"prune", "-f", "half.yaml", "--owner=", "--older-than=0", fmt.Sprint("--max=", size)}
	if s.store.listsNoZones {
		for _, zone := range s.existingZones(size) {
			args = append(args, "--dns-zone="+zone)
		}
	}
	return b.change(fmt.Sprint(size, ", prune half"), server, args...)
}

// deleteAll takes away the zones that the first run created, those of the pruned clusters too.
func (s shape) deleteAll(b *bench, server server, size int) cell {
	return b.change(fmt.Sprint(size, ", delete"), server, "delete", "-f", "fleet.yaml", fmt.Sprint("--delete-zone=", s.createsZones()))
}
