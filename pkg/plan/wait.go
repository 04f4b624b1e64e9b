package plan

import (
	"context"
	"errors"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// receipt is a write that a provider accepted.
type receipt struct {
	dnsprovider.Receipt
	provider dnsprovider.Provider
	zone     dnsprovider.Zone
}

// wait returns once the provider says that the write is being served.
func (r receipt) wait(ctx context.Context) error {
	if waiter, ok := r.provider.(dnsprovider.Waiter); ok && r.ID != "" {
		return waiter.Wait(ctx, r.zone, r.Receipt)
	}
	return nil
}

// Wait returns once the providers say that what Apply wrote is being served. The result has an
// error, or nil, for each plan. It sends no DNS query; validate.Await goes on to the name servers.
//
// A provider may bring a deleted zone back if its wait fails. Wait then puts the zone's NS set back, after a
// cancellation too, and the plan gets an Err. If the NS set cannot be put back, the plan is Parted.
func Wait(ctx context.Context, plans []*Plan) []error {
	type key struct {
		provider dnsprovider.Provider
		zone, id string
	}
	var waited memo.Map[key, struct{}]
	errs := make([]error, len(plans))
	// undone has the indexes of the plans whose zones may be back.
	var undone []int
	for i, p := range plans {
		for _, r := range p.receipts {
			_, errs[i] = waited.Get(key{r.provider, r.zone.ID, r.ID}, func() (struct{}, error) { return struct{}{}, r.wait(ctx) })
			if errs[i] == nil {
				continue
			}
			if p.mayBeUndone(r) && !errors.Is(errs[i], delivery.ErrNotUndone) {
				p.teardown.err = errs[i]
				undone = append(undone, i)
			}
			break
		}
	}
	abandonUndone(snapshot.Without(ctx), lists.Map(undone, func(i int) *teardown { return plans[i].teardown }))
	for _, i := range undone {
		errs[i] = plans[i].teardown.waitFailure()
	}
	return errs
}
