package plan

import (
	"context"

	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// receipt is a write that a provider accepted.
type receipt struct {
	dnsprovider.Receipt
	provider dnsprovider.Provider
	zone     dnsprovider.Zone
}

// Wait returns once the providers say that what Apply wrote is being served. The result has an
// error, or nil, for each plan. It sends no DNS query.
func Wait(ctx context.Context, plans []*Plan) []error {
	type key struct {
		provider dnsprovider.Provider
		zone, id string
	}
	var waited memo.Map[key, struct{}]
	errs := make([]error, len(plans))
	for i, p := range plans {
		for _, r := range p.receipts {
			if waiter, ok := r.provider.(dnsprovider.Waiter); ok && r.ID != "" && errs[i] == nil {
				_, errs[i] = waited.Get(key{r.provider, r.zone.ID, r.ID}, func() (struct{}, error) {
					return struct{}{}, waiter.Wait(ctx, r.zone, r.Receipt)
				})
			}
		}
	}
	return errs
}
