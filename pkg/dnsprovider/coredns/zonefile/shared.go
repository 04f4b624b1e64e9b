package zonefile

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// whyShared says which other zone is loaded from the zone's file, or returns "". dnsctl writes whole names,
// and NSD and BIND refuse a zone whose file has a name outside it.
func (p *Provider) whyShared(zone dnsprovider.Zone, content string) string {
	if !fitsAnyZone(content) {
		return ""
	}
	const why = "%s is also the file of the zone %s, %s, and an edit would change or break that zone; give each zone a file of its own"
	resolve := disk{p}.resolve
	own := resolve(path.Join(p.absDir, zone.ID))

	served, _ := p.servedFiles() // ReviewServing warns of a Corefile that cannot be read.
	for _, file := range served {
		if file.Origin != zone.Name && file.Origin != "" && resolve(file.Path) == own {
			return fmt.Sprintf(why, p.path(zone.ID), file.Origin, "by "+p.path(corefileName))
		}
	}
	named, _ := p.namedZones() // Zones has reported a directory that cannot be read.
	for _, other := range named {
		isOther := other.ID != zone.ID && !slices.Contains(zoneNames(other.ID), zone.Name) && looksLikeDomain(other.Name)
		if isOther && !p.isEditionOf(zone, other) && resolve(path.Join(p.absDir, other.ID)) == own {
			return fmt.Sprintf(why, p.path(zone.ID), other.Name, "as "+p.path(other.ID))
		}
	}
	return ""
}

// isEditionOf reports whether a file is one such as example.com.prod.zone, which the zone's own name links to.
func (p *Provider) isEditionOf(zone, other dnsprovider.Zone) bool {
	info, err := os.Lstat(p.path(other.ID))
	return err == nil && info.Mode().IsRegular() && strings.HasPrefix(other.Name, zone.Name)
}

// fitsAnyZone reports whether all of a file's names are relative to the zone that it is loaded for.
func fitsAnyZone(content string) bool {
	const origin = "any.invalid."
	parser := dns.NewZoneParser(strings.NewReader(content), origin, "")
	// Whether a name is relative does not depend on its TTL.
	parser.SetDefaultTTL(1)
	fits := false
	for record, ok := parser.Next(); ok; record, ok = parser.Next() {
		if fits = dns.IsSubDomain(origin, record.Header().Name); !fits {
			break
		}
	}
	return fits
}

// looksLikeDomain is false for the names of files such as current.zone and example.com.2024.zone.
func looksLikeDomain(name string) bool {
	dot := strings.LastIndex(name, ".")
	top := name[dot+1:]
	return dot >= 0 && (strings.HasPrefix(top, "xn--") || !strings.ContainsAny(top, "0123456789"))
}
