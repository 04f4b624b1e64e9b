package zonefile

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/serving"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// sharers has the zones of the Corefile and those of the directory, by the file that each really leads to.
type sharers struct {
	served map[string][]serving.ZoneFile
	named  map[string][]dnsprovider.Zone
}

// In a directory of manyZones, one look for sharers serves for lookLife, so that a run of many writes does not
// look at every file for each. The lock never kept anyone from making a link between a look and its write.
const (
	manyZones = 50
	lookLife  = time.Second
)

// lastLook is the latest look at a directory of many zones.
type lastLook struct {
	sync.Mutex
	found sharers
	until time.Time
}

func (v *view) recentSharers() sharers {
	v.look.Lock()
	defer v.look.Unlock()
	if time.Now().Before(v.look.until) {
		return v.look.found
	}
	start := time.Now()
	found := v.findSharers()
	if max(len(found.named), len(found.served)) >= manyZones {
		// A slow look lasts longer, so that looking never takes more than a tenth of the run.
		life := max(lookLife, 10*time.Since(start))
		v.look.found, v.look.until = found, time.Now().Add(life)
	}
	return found
}

func (v *view) findSharers() sharers {
	found, resolve := sharers{map[string][]serving.ZoneFile{}, map[string][]dnsprovider.Zone{}}, disk{v.Provider}.resolve
	// ReviewServing warns of a Corefile that cannot be read.
	for _, file := range v.servedFiles() {
		target := resolve(file.Path)
		found.served[target] = append(found.served[target], file)
	}
	named, _ := v.named() // Zones has reported a directory that cannot be read.
	for _, zone := range named.all {
		target := resolve(path.Join(v.absDir, zone.ID))
		found.named[target] = append(found.named[target], zone)
	}
	return found
}

// whyShared says which other zone is loaded from the zone's file, or returns "". dnsctl writes whole names,
// and NSD and BIND refuse a zone whose file has a name outside it.
func (v *view) whyShared(zone dnsprovider.Zone, content string) string {
	if !fitsAnyZone(content) {
		return ""
	}
	const why = "%s is also the file of the zone %s, %s, and an edit would change or break that zone; give each zone a file of its own"
	own := disk{v.Provider}.resolve(path.Join(v.absDir, zone.ID))
	for _, file := range v.sharers().served[own] {
		if file.Origin != zone.Name && file.Origin != "" {
			return fmt.Sprintf(why, v.path(zone.ID), file.Origin, "by "+v.path(corefileName))
		}
	}
	for _, other := range v.sharers().named[own] {
		isOther := other.ID != zone.ID && !slices.Contains(zoneNames(other.ID), zone.Name) && looksLikeDomain(other.Name)
		if isOther && !v.isEditionOf(zone, other) {
			return fmt.Sprintf(why, v.path(zone.ID), other.Name, "as "+v.path(other.ID))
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
