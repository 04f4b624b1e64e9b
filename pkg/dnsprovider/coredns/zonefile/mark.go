package zonefile

import (
	"context"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// MarkForeignParent implements dnsprovider.ParentMarker. The mark is in the file's first line.
func (p *Provider) MarkForeignParent(ctx context.Context, zone dnsprovider.Zone) error {
	return p.lockedZone(ctx, zone, nil, func() error {
		parsed, err := p.newView().read(zone)
		if err != nil {
			return err
		}
		before, marked := parsed.Text(), parsed.WithForeignParent()
		if marked == before {
			return nil
		}
		return replace(p.path(zone.ID), before, marked)
	})
}
