package zonefile

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/text/zonetext"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const corefileName = "Corefile"

// CheckZone implements dnsprovider.ZoneCreator.
func (p *Provider) CheckZone(_ context.Context, zone dnsprovider.NewZone) error {
	_, _, err := p.corefileWith(zone.Name)
	return err
}

// CreateZone implements dnsprovider.ZoneCreator. The block goes in before the zone file, so that a
// run that stops between the two leaves the zone missing and the next run finishes it. CoreDNS
// starts without the file.
func (p *Provider) CreateZone(ctx context.Context, zone dnsprovider.NewZone) (dnsprovider.Zone, error) {
	if err := os.MkdirAll(p.dir, 0o755); err != nil {
		return dnsprovider.Zone{}, err
	}
	var found []dnsprovider.Zone
	err := p.locked(ctx, []string{corefileName, zone.Name + ".zone"}, func() (err error) {
		query := dnsprovider.ZoneQuery{Name: zone.Name}
		found, err = p.Zones(ctx, query)
		if err != nil || len(found) > 0 {
			return err
		}
		before, after, err := p.corefileWith(zone.Name)
		if err != nil {
			return err
		}
		if err := replace(p.path(corefileName), before, after); err != nil {
			return err
		}
		if err := replace(p.path(zone.Name+".zone"), "", zonetext.New(zone, time.Now())); err != nil {
			return err
		}
		// The zone exists now, so a cancellation must not make it pass for one that was not created.
		found, err = p.Zones(context.WithoutCancel(ctx), query)
		return delivery.Unfinished(err)
	})
	if err != nil {
		return dnsprovider.Zone{}, err
	}
	if len(found) != 1 {
		return dnsprovider.Zone{}, fmt.Errorf("%s has %d files for %s, not one", p.dir, len(found), zone.Name)
	}
	return found[0], nil
}

// corefileWith returns the Corefile as it is, and with a block for the zone.
func (p *Provider) corefileWith(zone string) (before, after string, err error) {
	before, err = readOrEmpty(p.path(corefileName))
	if err != nil {
		return "", "", err
	}
	after, err = corefile.Put(before, zone, path.Join(p.mountDir, zone+".zone"), p.settings)
	if err != nil {
		return "", "", fmt.Errorf("%s: %w", p.path(corefileName), err)
	}
	return before, after, p.checkImports(p.path(corefileName), before, zone, map[string]bool{})
}

// checkImports looks for a block for the zone in the files that a Corefile imports, as far as they
// are on this machine.
func (p *Provider) checkImports(file, content, zone string, seen map[string]bool) error {
	outline, err := corefile.Read(content)
	if err == nil && len(seen) > 0 {
		err = outline.CheckFree(zone, p.settings)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	seen[file] = true
	for _, pattern := range outline.Imports {
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(filepath.Dir(file), pattern)
		}
		matches, err := filepath.Glob(pattern)
		if err != nil {
			return fmt.Errorf("%s: import %s: %w", file, pattern, err)
		}
		for _, match := range matches {
			if seen[match] {
				continue
			}
			imported, err := readOrEmpty(match)
			if err != nil {
				return err
			}
			if err := p.checkImports(match, imported, zone, seen); err != nil {
				return err
			}
		}
	}
	return nil
}
