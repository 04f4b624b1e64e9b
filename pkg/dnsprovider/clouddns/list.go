package clouddns

import (
	"context"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// List implements dnsprovider.Lister.
func (p *Provider) List(ctx context.Context, zone dnsprovider.Zone, visit func(dnsprovider.RecordSet)) error {
	for call := p.listing(zone); ; {
		page, err := readPage(ctx, call)
		if err != nil {
			return err
		}
		for _, stored := range page.Rrsets {
			visit(decodeSet(stored))
		}
		if page.NextPageToken == "" {
			return nil
		}
		call.PageToken(page.NextPageToken)
	}
}
