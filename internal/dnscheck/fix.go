package dnscheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
)

const unknownServersFix = "name the zone's servers in spec.zone.nameServers, " +
	"or set spec.zone.private: true if it is not for the Internet"

// delegationFix gives the records that the parent needs, glue included, and says where they go.
func (z Zone) delegationFix(parent, action string) string {
	switch {
	case z.FromDNS && len(z.Wished) > 0:
		z.Servers, z.Addresses = slices.Sorted(maps.Keys(z.Wished)), z.Wished
		return fmt.Sprintf("%s, if the spec's name servers have the zone, %s\n%s",
			placeOfDelegation(z.Name, parent), action, z.delegationRecords())
	case z.FromDNS:
		return fmt.Sprintf("%s, %s the records that name the servers of %s; with the zone's provider, dnsctl validate prints them",
			placeOfDelegation(z.Name, parent), action, z.Name)
	case len(z.Servers) == 0:
		return unknownServersFix
	case isRegistered(z.Name):
		return placeOfDelegation(z.Name, parent) + ", set its name servers to\n" + z.delegationRecords()
	}
	return fmt.Sprintf("in %s, %s\n%s\nor let dnsctl do it: apply --delegate=URL, with the URL of the parent's provider",
		parent, action, z.delegationRecords())
}

func (z Zone) delegationRecords() string {
	var lines []string
	for _, set := range rrset.Delegation(z.Name, z.Servers, z.Addresses) {
		for _, value := range set.Values {
			if set.Type == "NS" {
				value += "."
			}
			lines = append(lines, fmt.Sprintf("  %s. %d IN %s %s", set.Name, set.TTL, set.Type, value))
		}
	}
	return strings.Join(lines, "\n")
}

// placeOfDelegation says where a zone's NS and DS sets are changed. Nobody edits a registry's zone.
func placeOfDelegation(zone, parent string) string {
	if isRegistered(zone) {
		return "at the registrar of " + zone
	}
	return "in " + parent
}

func isRegistry(zone string) bool {
	suffix, isICANN := publicsuffix.PublicSuffix(zone)
	return isICANN && suffix == zone
}

func isRegistered(zone string) bool { return zone != "" && registeredDomain(zone) == zone }

// registeredDomain returns the name at or above this one that comes from a registrar, or "" under a
// top-level domain that is private. The list's entries for hosting companies do not count.
func registeredDomain(name string) string {
	for _, domain := range dnsname.PathBelow(name, "") {
		parent := dnsname.Parent(domain)
		if suffix, isICANN := publicsuffix.PublicSuffix(domain); isICANN && suffix == parent {
			return domain
		}
	}
	return ""
}
