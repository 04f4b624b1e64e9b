//go:build e2e

package worlds

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	specFile     = "spec.yaml"
	hintsFile    = "root.hints"
	providerDir  = "provider"
	providerFile = providerDir + "/" + clusterZone + "zone"
)

// layout is all that it takes to serve a world and to ask dnsctl about it.
type layout struct {
	files map[string]string
	// served holds the file of each zone that a host serves. A lame host has none.
	served map[host]map[string]string
	silent []host
}

func (s site) layout(now time.Time) layout {
	l := layout{served: map[host]map[string]string{}, silent: slices.Sorted(maps.Keys(s.silent)), files: map[string]string{
		specFile:  s.spec(),
		hintsFile: s.rootHints(),
		// The provider refuses a signed file, so it has the one from before signing.
		providerFile: zoneFile(s.content(s.clusterZone(), usualCopy).records),
	}}
	for _, z := range s.zones {
		for _, h := range z.hosts() {
			if s.silent[h] {
				continue
			}
			if l.served[h] == nil {
				l.served[h] = map[string]string{}
			}
			if s.lame[h] {
				continue
			}
			file := fmt.Sprintf("zones/%s%s", strings.TrimPrefix(z.name, "."), z.versionAt(h))
			l.served[h][z.name] = file
			if l.files[file] == "" {
				l.files[file] = zoneFile(s.content(z, z.versionAt(h)).signed(now))
			}
		}
	}
	return l
}

// hosts returns every host that something names as a server of the zone.
func (z *zone) hosts() []host {
	var hosts []host
	for _, server := range slices.Concat(z.servers, z.delegation, z.oddDelegation) {
		if server.host != noHost {
			hosts = append(hosts, server.host)
		}
	}
	if z.serversIn != nil && z.serversIn.misdirected == z {
		hosts = append(hosts, z.oldHost)
	}
	return hosts
}

func (z *zone) versionAt(h host) version {
	switch h {
	case z.oldHost:
		return oldCopy
	case z.oddHost:
		return oddCopy
	default:
		return usualCopy
	}
}

func (l layout) String() string {
	var text strings.Builder
	for _, h := range slices.Sorted(maps.Keys(l.served)) {
		fmt.Fprintf(&text, "host %d serves %v\n", h, slices.Sorted(maps.Values(l.served[h])))
	}
	for _, h := range l.silent {
		fmt.Fprintf(&text, "host %d is silent\n", h)
	}
	for _, name := range slices.Sorted(maps.Keys(l.files)) {
		fmt.Fprintf(&text, "\n-- %s --\n%s", name, l.files[name])
	}
	return text.String()
}
