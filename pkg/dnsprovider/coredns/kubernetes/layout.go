package kubernetes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
)

const (
	namePrefix = "dnsctl-"
	zoneSuffix = ".zone"
	// maxStem keeps an object's name within the 63 characters that a volume's may have.
	maxStem = 47
)

// layout says where one CoreDNS's zones are stored.
type layout struct {
	// configMap holds the server blocks.
	configMap string
	// shared is set where it holds the zones too, and is mounted already. Otherwise each zone has a
	// ConfigMap and a mount of its own.
	shared bool
	// reloads is set if CoreDNS notices a change to its Corefile.
	reloads bool
}

// objectName is that of a zone's own ConfigMap and volume. The hash tells a-b.c from a.b-c, and one
// CoreDNS's zone from another's.
func (l layout) objectName(zone string) string {
	stem := strings.NewReplacer(".", "-", "_", "-").Replace(zone)
	sum := sha256.Sum256([]byte(l.configMap + "/" + zone))
	return fmt.Sprintf("%s%.*s-%x", namePrefix, maxStem, stem, sum[:4])
}

var objectNames = regexp.MustCompile(`^` + namePrefix + `.+-[0-9a-f]{8}$`)

func (l layout) placeOf(zone string) (configMap, key string) {
	if l.shared {
		return l.configMap, namePrefix + zone + zoneSuffix
	}
	return l.objectName(zone), zone + zoneSuffix
}

// zoneAt is the reverse of placeOf, and returns "" for any other place.
func (l layout) zoneAt(configMap, key string) string {
	stem := strings.TrimSuffix(key, zoneSuffix)
	if l.shared {
		stem = strings.TrimPrefix(stem, namePrefix)
	}
	zone, _ := dnsname.Parse(stem)
	if wantMap, wantKey := l.placeOf(zone); wantMap != configMap || wantKey != key {
		return ""
	}
	return zone
}

// findLayout looks once. A plain Corefile settles it, so that records can be read and removed
// whatever has become of the workload.
func (v *view) findLayout(ctx context.Context) (layout, error) {
	p := v.Provider
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.layout != nil {
		return *p.layout, nil
	}
	named, err := v.configMap(ctx, p.opts.ConfigMap)
	if err != nil {
		return layout{}, err
	}
	main := file{named, cmp.Or(p.opts.Key, defaultKey)}
	// Planning the server block reports a Corefile that cannot be read.
	outline, _ := corefile.Read(main.text())
	if main.key == defaultKey && main.exists() && len(outline.Imports) == 0 && revertedBy(named) == "" {
		p.layout = &layout{configMap: named.Name, reloads: outline.Uses("reload")}
		return *p.layout, nil
	}
	s, err := v.survey(ctx)
	if err != nil {
		return layout{}, err
	}
	p.layout = new(s.layout)
	return s.layout, nil
}
