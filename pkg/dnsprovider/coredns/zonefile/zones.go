package zonefile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/serving"
	"github.com/dnsctl/dnsctl/internal/util/cancellable"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file finds the zones: by the names of the directory's files, and then by its Corefile.

// Zones implements dnsprovider.Provider. A zone's ID is the path of its file from the directory.
func (p *Provider) Zones(ctx context.Context, query dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	return cancellable.Run(ctx, func() ([]dnsprovider.Zone, error) {
		zones, err := p.view(ctx).describe(query)
		if errors.Is(err, fs.ErrNotExist) {
			// The file may have gone since the directory was listed.
			return p.newView().describe(query)
		}
		return zones, err
	})
}

func (v *view) describe(query dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	zones, err := v.find(query)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(zones, func(a, b dnsprovider.Zone) int { return strings.Compare(a.Name, b.Name) })
	if query == (dnsprovider.ZoneQuery{}) {
		return zones, nil
	}
	for i := range zones {
		zone := &zones[i]
		parsed, err := v.read(*zone)
		if err != nil {
			return nil, err
		}
		zone.NameServers = parsed.NameServers()
		zone.ReadOnly = cmp.Or(parsed.ReadOnly(), whyNotReplaced(v.path(zone.ID)), v.whyShared(*zone, parsed.Text()))
		parsed.ReadMark(zone)
	}
	return zones, nil
}

// find returns the ID and the name of each zone that matches.
func (v *view) find(query dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	named, err := v.named()
	if err != nil {
		return nil, err
	}
	// A file is one zone: the likeliest of those that match.
	found := slices.CompactFunc(named.matching(query), func(a, b dnsprovider.Zone) bool { return a.ID == b.ID })
	if len(found) > 0 && query != (dnsprovider.ZoneQuery{}) {
		return found, nil
	}
	served, err := v.served()
	// A search passes through the names above and below its zone, and a zone that is found by its
	// file's name needs no Corefile. For any other, a Corefile that cannot be read leaves doubt.
	isNear := func(zone dnsprovider.Zone) bool {
		return query.ID == "" && (dnsname.Within(zone.Name, query.Name) || dnsname.Within(query.Name, zone.Name))
	}
	if err != nil && !slices.ContainsFunc(named.all, isNear) {
		return nil, err
	}
	return append(found, served.matching(query)...), nil
}

// namedZones returns each zone that a file of the directory itself may be named for.
func (p *Provider) namedZones() (zoneList, error) {
	entries, err := os.ReadDir(p.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return zoneList{}, err
	}
	var zones []dnsprovider.Zone
	for _, entry := range lists.Filter(entries, func(entry fs.DirEntry) bool { return !entry.IsDir() }) {
		for _, name := range zoneNames(entry.Name()) {
			zones = append(zones, dnsprovider.Zone{ID: entry.Name(), Name: name})
		}
	}
	return newZoneList(zones), nil
}

// zoneNames returns the zones that a file's name can stand for, likeliest first.
func zoneNames(file string) []string {
	file = strings.ToLower(file)
	if isBINDs(file) || strings.Contains(file, "/") {
		return nil
	}
	var names []string
	for _, stem := range []string{strings.TrimSuffix(file, ".zone"), strings.TrimPrefix(file, "db."), strings.TrimSuffix(file, ".db")} {
		if name, err := dnsname.Parse(stem); stem != file && err == nil {
			// No file can have the slash of a classless reverse zone (RFC 2317) in its name.
			if classless, err := dnsname.Parse(strings.ReplaceAll(name, "_", "/")); err == nil && classless != name {
				names = append(names, classless)
			}
			names = append(names, name)
		}
	}
	return names
}

// isBINDs reports whether a file is a journal or a signed copy, which BIND keeps beside a zone's file.
func isBINDs(file string) bool {
	return slices.Contains([]string{".jnl", ".jbk", ".signed"}, filepath.Ext(file))
}

// servedZones returns the other zones that the Corefile serves from files in or below the directory.
func (v *view) servedZones() (zoneList, error) {
	config, err := v.config()
	if err != nil {
		return zoneList{}, err
	}
	return newZoneList(lists.Filter(config.unnamed().all, v.hasFile)), nil
}

// unnamedZones returns those of the files in or below the directory that are one zone's, and not named for it.
func (p *Provider) unnamedZones(files []serving.ZoneFile) zoneList {
	var zones []dnsprovider.Zone
	for _, uses := range lists.GroupBy(files, func(file serving.ZoneFile) string { return disk{p}.local(file.Path) }) {
		id, inside := disk{p}.relative(uses[0].Path)
		name, notName := dnsname.Parse(uses[0].Origin)
		// An edit to a file that serves several zones would change them all.
		isShared := slices.ContainsFunc(uses, func(use serving.ZoneFile) bool { return use.Origin != name })
		isNamed := len(zoneNames(id)) > 0 && (!strings.Contains(name, "/") || slices.Contains(zoneNames(id), name))
		if inside && notName == nil && !isShared && !isBINDs(id) && !isNamed {
			zones = append(zones, dnsprovider.Zone{ID: id, Name: name})
		}
	}
	return newZoneList(zones)
}

// hasFile is true of a file that is there and cannot be looked at, which reading the zone reports.
func (p *Provider) hasFile(zone dnsprovider.Zone) bool {
	info, err := os.Stat(p.path(zone.ID))
	return !errors.Is(err, fs.ErrNotExist) && (err != nil || !info.IsDir())
}

// servedFiles returns none if the Corefile cannot be read.
func (v *view) servedFiles() []serving.ZoneFile {
	config, err := v.config()
	if err != nil {
		return nil
	}
	return config.files()
}

// checkID keeps an ID from a spec or a saved plan from leading to any other file than the zone's.
func (v *view) checkID(zone dnsprovider.Zone) error {
	if slices.Contains(zoneNames(zone.ID), zone.Name) {
		return nil
	}
	config, err := v.config()
	if err != nil {
		return err
	}
	isIt := func(other dnsprovider.Zone) bool { return other.Name == zone.Name && v.hasFile(other) }
	if zone.ID == "" || !slices.ContainsFunc(config.unnamed().matching(dnsprovider.ZoneQuery{ID: zone.ID}), isIt) {
		return fmt.Errorf("%q is not the name of a zone file for %s", zone.ID, zone.Name)
	}
	return nil
}

// AbsenceAdvice implements dnsprovider.AbsenceAdviser.
func (p *Provider) AbsenceAdvice(ctx context.Context, names []string) string {
	files := p.view(ctx).servedFiles() // Zones has reported a Corefile that cannot be read.
	for _, name := range names {
		file := lists.Find(files, func(file serving.ZoneFile) bool { return file.Origin == name })
		if file == nil {
			continue
		}
		serves := fmt.Sprintf("%s serves %s from %s", p.path(corefileName), name, file.Path)
		id, inside := disk{p}.relative(file.Path)
		if !inside {
			return serves + ", which is not in that directory: name the file's directory in the provider's URL, " +
				"or add mountDir= if CoreDNS sees this one under another path"
		}
		if info, err := os.Stat(p.path(id)); err == nil && !info.IsDir() {
			return serves + ", which is a signed copy or also another zone's file: give the zone an unsigned file of its own"
		}
	}
	return ""
}
