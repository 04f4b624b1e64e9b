package zonefile

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/text/zonetext"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// CheckZone implements dnsprovider.ZoneCreator.
func (p *Provider) CheckZone(ctx context.Context, zone dnsprovider.NewZone) error {
	if err := checkNewName(zone.Name); err != nil {
		return err
	}
	_, _, err := p.view(ctx).previewBlock(zone.Name)
	return err
}

func checkNewName(zone string) error {
	if strings.Contains(zone, "/") {
		return fmt.Errorf("dnsctl cannot create the classless zone %s; make its file by hand, with _ for the slash in its name", zone)
	}
	return nil
}

// CreateZone implements dnsprovider.ZoneCreator. The block goes in before the zone file, so that a
// run that stops between the two leaves the zone missing and the next run finishes it. CoreDNS
// starts without the file.
func (p *Provider) CreateZone(ctx context.Context, zone dnsprovider.NewZone) (dnsprovider.Zone, error) {
	if err := checkNewName(zone.Name); err != nil {
		return dnsprovider.Zone{}, err
	}
	if err := os.MkdirAll(p.dir, 0o755); err != nil {
		return dnsprovider.Zone{}, err
	}
	ctx = snapshot.Without(ctx)
	var found []dnsprovider.Zone
	err := p.locked(ctx, []string{corefileName, zone.Name + ".zone"}, func() (err error) {
		query := dnsprovider.ZoneQuery{Name: zone.Name}
		found, err = p.Zones(ctx, query)
		if err != nil || len(found) > 0 {
			return err
		}
		e, err := p.newView().planBlock(zone.Name, p.shownBlock(zone.Name))
		if err != nil {
			return err
		}
		if err := replace(p.path(corefileName), e.before, e.after); err != nil {
			return err
		}
		if err := replace(p.path(zone.Name+".zone"), "", zonetext.New(zone, time.Now())); err != nil {
			return err
		}
		p.shown.Delete(zone.Name)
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

// shownBlock returns the block that PlanConfig last gave for the zone, or nil. That is the one to
// write: the run may since have added another zone's block, from which a new one would inherit.
func (p *Provider) shownBlock(zone string) *corefile.Block {
	stored, _ := p.shown.Load(zone)
	block, _ := stored.(*corefile.Block)
	return block
}
