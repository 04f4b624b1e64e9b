package zonefile

import (
	"context"
	"slices"
	"sync"

	"github.com/dnsctl/dnsctl/internal/serving"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/text/zonetext"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/plainfile"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// view is one reading of the directory. Each part is read when it is first needed.
type view struct {
	*Provider
	config        func() (*loaded, error)
	draft         func() (*corefile.Draft, error)
	named, served func() (zoneList, error)
	sharers       func() sharers
	fileUsers     func() *serving.FileUsers
	zones         memo.Map[[2]string, *zonetext.Zone]
	above         serving.ParsedZones
	listed        serving.Directories
}

// view returns the one that a plan's reads share. Outside a plan, each call gives a new one.
func (p *Provider) view(ctx context.Context) *view { return snapshot.Get(ctx, p, p.newView) }

// newView is what a write goes by, once it has the lock.
func (p *Provider) newView() *view {
	v := &view{Provider: p, config: sync.OnceValues(p.loadConfig), named: sync.OnceValues(p.namedZones)}
	v.served, v.sharers = sync.OnceValues(v.servedZones), sync.OnceValue(v.recentSharers)
	v.fileUsers, v.draft = sync.OnceValue(v.findFileUsers), sync.OnceValues(v.readDraft)
	return v
}

func (v *view) read(zone dnsprovider.Zone) (*zonetext.Zone, error) {
	return v.zones.GetUntilFound([2]string{zone.ID, zone.Name}, func() (*zonetext.Zone, error) {
		if err := v.checkID(zone); err != nil {
			return nil, err
		}
		last, _ := v.parsed.Load(zone.ID)
		known, _ := last.(*zonetext.Zone)
		content, err := plainfile.Reread(v.path(zone.ID), known.Text())
		if err != nil {
			return nil, err
		}
		parsed, err := zonetext.Reparse(known, content, zonetext.Source{Origin: zone.Name, Path: v.path(zone.ID), Includes: true})
		if err != nil {
			return nil, err
		}
		v.parsed.Store(zone.ID, parsed)
		return parsed, nil
	})
}

// zoneList has zones by their IDs and names alone.
type zoneList struct {
	all []dnsprovider.Zone
	by  map[dnsprovider.ZoneQuery][]dnsprovider.Zone
}

func newZoneList(zones []dnsprovider.Zone) zoneList {
	list := zoneList{zones, map[dnsprovider.ZoneQuery][]dnsprovider.Zone{}}
	for _, zone := range zones {
		for _, query := range []dnsprovider.ZoneQuery{{ID: zone.ID}, {Name: zone.Name}, {ID: zone.ID, Name: zone.Name}} {
			list.by[query] = append(list.by[query], zone)
		}
	}
	return list
}

// matching returns a new list.
func (l zoneList) matching(query dnsprovider.ZoneQuery) []dnsprovider.Zone {
	if query == (dnsprovider.ZoneQuery{}) {
		return slices.Clone(l.all)
	}
	return slices.Clone(l.by[query])
}
