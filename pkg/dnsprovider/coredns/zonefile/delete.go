package zonefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Contents implements dnsprovider.ZoneDeleter.
func (p *Provider) Contents(ctx context.Context, zone dnsprovider.Zone, _ int) ([]dnsprovider.RecordSet, error) {
	parsed, err := p.read(ctx, zone)
	if err != nil {
		return nil, err
	}
	return parsed.Contents(), nil
}

// DeleteZone implements dnsprovider.ZoneDeleter. The file goes last, so that a run that stops
// halfway leaves a zone for the next to find.
func (p *Provider) DeleteZone(ctx context.Context, zone dnsprovider.Zone) (dnsprovider.Receipt, error) {
	if _, err := os.Stat(p.path(zone.ID)); errors.Is(err, fs.ErrNotExist) {
		return dnsprovider.Receipt{}, nil
	}
	return dnsprovider.Receipt{}, p.lockedZone(ctx, zone, []string{corefileName}, func() error {
		_, err := p.newView().readDeletable(zone)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		}
		// A Corefile that cannot be reviewed holds no removal up.
		review, _ := p.ReviewServing(snapshot.Without(ctx), dnsprovider.ServingQuery{Zone: zone, IsDeleted: true})
		if len(review.Dependents) > 0 {
			return fmt.Errorf("the zone %s stays: %s", zone.Name, review.Dependents[0].Message)
		}
		e, err := p.planRemoval(zone.Name)
		if err == nil {
			err = p.editCorefile(e.before, e.after)
		}
		if err != nil {
			return err
		}
		return os.Remove(p.path(zone.ID))
	})
}

// readDeletable returns the text of a zone's file, unless the zone has to stay.
func (v *view) readDeletable(zone dnsprovider.Zone) (string, error) {
	parsed, err := v.read(zone)
	if err != nil {
		return "", err
	}
	if !parsed.Marked() || len(parsed.Contents()) > 0 {
		return "", fmt.Errorf("%s is not an empty zone that dnsctl created", v.path(zone.ID))
	}
	return parsed.Text(), nil
}
