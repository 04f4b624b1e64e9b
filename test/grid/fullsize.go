package main

import (
	"fmt"
	"regexp"
	"strings"
)

// mostClusters is the limit on one run. With 40 sets each, they make the 400,000 for which it stays within 1 GiB.
const mostClusters = 10_000

// fullSizeLines has a row for each plain shape that is wanted.
func fullSizeLines(wanted *regexp.Regexp) []line {
	var lines []line
	for _, store := range stores() {
		for _, s := range []shape{{store: store}, {store: store, zoneEach: true}} {
			if wanted.MatchString(s.String()) {
				lines = append(lines, line{s.String() + ", full size", s.measureFullSize})
			}
		}
	}
	return lines
}

func (s shape) measureFullSize() []cell {
	b := newBench()
	defer b.close()
	b.write("fleet.yaml", s.fullSizeDocuments("192.0.2"))
	b.write("moved.yaml", s.fullSizeDocuments("198.51.100"))
	server := s.store.start(b, s.existingZones(mostClusters))
	return []cell{
		b.apply("first run", server, "fleet.yaml"),
		b.apply("nothing to do", server, "fleet.yaml"),
		b.change("all moved, recorded", server, "apply", "-f", "moved.yaml", "--out=record.json"),
		b.change("revert", server, "revert", "record.json"),
		b.change("delete", server, "delete", "-f", "fleet.yaml"),
	}
}

// fullSizeDocuments gives each cluster 38 records, beside the placeholders at its two API names.
func (s shape) fullSizeDocuments(network string) string {
	var fleet strings.Builder
	for i := range mostClusters {
		name, _ := s.cluster(i)
		fmt.Fprintf(&fleet, "---\napiVersion: dnsctl/v1alpha1\nkind: ClusterDNS\nmetadata: {name: %s}\n", name)
		fmt.Fprintf(&fleet, "spec:\n%s  records:\n", s.zoneField(i))
		for host := range 38 {
			fmt.Fprintf(&fleet, "  - {name: h%d.%s, target: %s.%[1]d}\n", host, name, network)
		}
	}
	return fleet.String()
}
