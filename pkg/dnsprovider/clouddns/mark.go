package clouddns

import (
	"cmp"
	"context"
	"fmt"

	dns "google.golang.org/api/dns/v1"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/service/gcpclient"
	"github.com/dnsctl/dnsctl/internal/service/zonemark"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// MarkForeignParent implements dnsprovider.ParentMarker. The mark is in the zone's description.
func (p *Provider) MarkForeignParent(ctx context.Context, zone dnsprovider.Zone) error {
	managed, err := p.managedZone(ctx, zone.ID)
	if managed == nil {
		return cmp.Or(err, fmt.Errorf("the zone %s has just been deleted", zone.ID))
	}
	marked := zonemark.WithForeignParent(managed.Description)
	if marked == managed.Description {
		return nil
	}

	ctx, sent := delivery.Track(ctx)
	return sent.Mark(p.patchZone(ctx, managed.Name, dns.ManagedZone{Description: marked}, gcpclient.Transient))
}
