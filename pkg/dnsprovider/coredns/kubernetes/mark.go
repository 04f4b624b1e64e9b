package kubernetes

import (
	"context"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// MarkForeignParent implements dnsprovider.ParentMarker. The mark is in the zone file's first line.
func (p *Provider) MarkForeignParent(ctx context.Context, zone dnsprovider.Zone) error {
	ctx, sent := delivery.Track(snapshot.Without(ctx))
	return sent.Mark(retryOnConflict(ctx, func() error {
		f, parsed, err := p.view(ctx).readZone(ctx, zone.Name)
		if err != nil {
			return err
		}
		marked := parsed.WithForeignParent()
		if marked == f.text() {
			return nil
		}
		return p.write(ctx, f, &marked)
	}))
}
