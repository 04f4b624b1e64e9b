package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/text/zonetext"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Zones implements dnsprovider.Provider. A zone's ID is its name.
func (p *Provider) Zones(ctx context.Context, query dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	v, name := p.view(ctx), cmp.Or(query.ID, query.Name)
	if name == "" {
		l, err := v.findLayout(ctx)
		if err != nil {
			return nil, err
		}
		return v.listZones(ctx, l)
	}
	if isClassless(name) {
		return nil, nil
	}
	f, err := v.zoneFile(ctx, name)
	if err != nil || !f.exists() {
		return nil, err
	}
	parsed, err := v.parse(f, name)
	if err != nil {
		return nil, err
	}
	return []dnsprovider.Zone{describe(name, f, parsed)}, nil
}

func describe(name string, f file, parsed *zonetext.Zone) dnsprovider.Zone {
	zone := dnsprovider.Zone{ID: name, Name: name, NameServers: parsed.NameServers(), ReadOnly: cmp.Or(f.readOnly(), parsed.ReadOnly())}
	parsed.ReadMark(&zone)
	return zone
}

// isClassless reports whether a reverse zone has a slash in its name (RFC 2317), as no key of a ConfigMap can.
func isClassless(zone string) bool { return strings.Contains(zone, "/") }

// zoneConfigMaps returns the ConfigMaps that may hold zones.
func (v *view) zoneConfigMaps(ctx context.Context, l layout) ([]corev1.ConfigMap, error) {
	if l.shared {
		shared, err := v.configMap(ctx, l.configMap)
		if err != nil {
			return nil, err
		}
		return []corev1.ConfigMap{*shared}, nil
	}
	listed := v.all(ctx)
	if listed == nil {
		configMaps, err := v.configMaps.List(ctx, managedBy+"="+manager)
		return configMaps, readError(err)
	}
	var labelled []corev1.ConfigMap
	for _, configMap := range listed {
		if configMap.Labels[managedBy] == manager {
			labelled = append(labelled, *configMap)
		}
	}
	return labelled, nil
}

func (v *view) listZones(ctx context.Context, l layout) ([]dnsprovider.Zone, error) {
	configMaps, err := v.zoneConfigMaps(ctx, l)
	if err != nil {
		return nil, err
	}
	var zones []dnsprovider.Zone
	for _, configMap := range configMaps {
		for key := range configMap.Data {
			if name := l.zoneAt(configMap.Name, key); name != "" {
				zones = append(zones, dnsprovider.Zone{ID: name, Name: name})
			}
		}
	}
	slices.SortFunc(zones, func(a, b dnsprovider.Zone) int { return cmp.Compare(a.Name, b.Name) })
	return zones, nil
}

func parseZone(f file, zone, text string) (*zonetext.Zone, error) {
	return zonetext.Parse(text, zonetext.Source{Origin: zone, Path: f.String()})
}

// CheckZone implements dnsprovider.ZoneCreator.
func (p *Provider) CheckZone(ctx context.Context, zone dnsprovider.NewZone) error {
	if err := checkNewName(zone.Name); err != nil {
		return err
	}
	_, err := p.PlanServing(ctx, zone.Name, true)
	return err
}

func checkNewName(zone string) error {
	if parsed, err := dnsname.Parse(zone); err != nil || parsed != zone {
		return fmt.Errorf("%q is not a zone's name in lower case and without the final dot", zone)
	}
	if isClassless(zone) {
		return fmt.Errorf("a ConfigMap cannot hold the zone %s, whose name has a slash", zone)
	}
	return nil
}

// CreateZone implements dnsprovider.ZoneCreator. CoreDNS serves the zone after Serve.
func (p *Provider) CreateZone(ctx context.Context, zone dnsprovider.NewZone) (dnsprovider.Zone, error) {
	ctx = snapshot.Without(ctx)
	if err := p.CheckZone(ctx, zone); err != nil {
		return dnsprovider.Zone{}, err
	}
	ctx, sent := delivery.Track(ctx)
	if err := p.ensureZone(ctx, zone.Name, zonetext.New(zone, time.Now())); err != nil {
		return dnsprovider.Zone{}, sent.Mark(err)
	}
	found, err := p.Zones(ctx, dnsprovider.ZoneQuery{ID: zone.Name})
	if len(found) == 0 {
		err = cmp.Or(err, fmt.Errorf("the zone %s was deleted as soon as it was created", zone.Name))
		return dnsprovider.Zone{}, sent.Mark(err)
	}
	return found[0], nil
}

func (p *Provider) ensureZone(ctx context.Context, zone, text string) error {
	return retryOnConflict(ctx, func() error {
		f, err := p.view(ctx).zoneFile(ctx, zone)
		if err != nil || f.exists() {
			return err
		}
		return p.write(ctx, f, &text)
	})
}
