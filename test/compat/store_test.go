//go:build compat

package compat

import (
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

const (
	// Every store starts with topZone. The scenarios create subzone.
	topZone = "example.com"
	subzone = "dev.example.com"
)

// store is a test's own view of where records are kept. It uses none of dnsctl's providers, so that
// a fault which reading and writing share cannot hide itself.
type store interface {
	// url and env lead dnsctl to the store.
	url() string
	env() []string
	// records returns a line "NAME. TTL TYPE VALUE" for each record of the zone.
	records(zone string) []string
	// content returns all that is stored, by zone, file, object or key.
	content() map[string]string
	// replacePlaceholder writes an address over a placeholder in topZone, as another tool would.
	replacePlaceholder(name, address string)
}

// recordsIn leaves out the zone's own SOA and NS sets, which differ from store to store.
func recordsIn(s store, zone string) []string {
	return lists.Filter(s.records(zone), func(record string) bool {
		fields := strings.Fields(record)
		return fields[0] != zone+"." || fields[2] != "SOA" && fields[2] != "NS"
	})
}

// nameServersIn returns the servers of the NS set at name, sorted.
func nameServersIn(records []string, name string) []string {
	var servers []string
	for _, record := range records {
		if fields := strings.Fields(record); fields[0] == name+"." && fields[2] == "NS" {
			servers = append(servers, fields[3])
		}
	}
	slices.Sort(servers)
	return servers
}
