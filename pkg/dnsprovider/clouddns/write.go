package clouddns

import (
	"context"
	"fmt"
	"net/http"

	dns "google.golang.org/api/dns/v1"

	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/service/gcpclient"
	"github.com/dnsctl/dnsctl/internal/util/poll"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// A project's quotas can be raised; these are ones that every project is known to have.
const (
	maxSetsPerSide = 1000
	maxSetValues   = 100
	maxBatchBytes  = 100_000
)

// Check implements dnsprovider.Provider.
func (*Provider) Check(changes []dnsprovider.Change) error {
	_, err := encodeBatch(changes)
	return err
}

// Apply implements dnsprovider.Provider. Cloud DNS refuses a deletion that does not match exactly.
func (p *Provider) Apply(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (dnsprovider.Receipt, error) {
	batch, err := encodeBatch(changes)
	if err != nil || len(changes) == 0 {
		return dnsprovider.Receipt{}, err
	}
	ctx, sent := delivery.Track(ctx)
	// The batch has no idempotency token, so it is sent again only if it certainly did not land.
	retryable := func(err error) bool { return gcpclient.Transient(err) && !sent.MayHaveApplied() }
	made, err := gcpclient.Call(ctx, "dns.changes.create", retryable, func() (*dns.Change, error) {
		return p.service.Changes.Create(p.project, zone.ID, batch).Context(ctx).Do()
	})
	switch {
	case isStale(err):
		return dnsprovider.Receipt{}, fmt.Errorf("%w: %w", dnsprovider.ErrConflict, err)
	case err != nil:
		return dnsprovider.Receipt{}, sent.Mark(err)
	case made.Status == "done":
		return dnsprovider.Receipt{}, nil
	case made.Id == "":
		return dnsprovider.Receipt{}, fmt.Errorf("%w: dns.changes.create answered without a change", dnsprovider.ErrUncertain)
	}
	return dnsprovider.Receipt{ID: made.Id}, nil
}

// isStale reports whether a batch was refused for what the zone holds.
func isStale(err error) bool {
	switch gcpclient.Status(err) {
	case http.StatusConflict, http.StatusPreconditionFailed, http.StatusNotFound:
		return true
	}
	return gcpclient.HasReason(err, "cnameResourceRecordSetConflict")
}

// Wait implements dnsprovider.Waiter.
func (p *Provider) Wait(ctx context.Context, zone dnsprovider.Zone, receipt dnsprovider.Receipt) error {
	if receipt.ID == "" {
		return nil
	}
	return poll.Until(ctx, "Cloud DNS to report the change done", func() (bool, error) {
		change, err := gcpclient.Call(ctx, "dns.changes.get", gcpclient.Transient, func() (*dns.Change, error) {
			return p.service.Changes.Get(p.project, zone.ID, receipt.ID).Context(ctx).Do()
		})
		return err == nil && change.Status == "done", err
	})
}

func encodeBatch(changes []dnsprovider.Change) (*dns.Change, error) {
	batch, size := &dns.Change{}, 0
	add := func(side *[]*dns.ResourceRecordSet, set *dnsprovider.RecordSet) error {
		if set == nil {
			return nil
		}
		encoded := encodeSet(set)
		*side = append(*side, encoded)
		for _, text := range encoded.Rrdatas {
			size += len(text)
		}
		switch {
		case set.Policy != "":
			return fmt.Errorf("%s %s has a routing policy, and dnsctl never changes those", set.Name, set.Type)
		case set.Alias != nil:
			return fmt.Errorf("%s %s is an alias, which Cloud DNS cannot hold", set.Name, set.Type)
		case len(set.Values) > maxSetValues:
			return fmt.Errorf("%s %s has %d values, and a Cloud DNS set holds at most %d",
				set.Name, set.Type, len(set.Values), maxSetValues)
		case len(*side) > maxSetsPerSide || size > maxBatchBytes:
			return fmt.Errorf("one Cloud DNS change holds at most %d additions, as many deletions, and %d bytes of values",
				maxSetsPerSide, maxBatchBytes)
		}
		return nil
	}
	for _, change := range changes {
		if err := add(&batch.Deletions, change.Old); err != nil {
			return nil, err
		}
		if err := add(&batch.Additions, change.New); err != nil {
			return nil, err
		}
	}
	return batch, nil
}

// encodeSet repeats the values of a set that was read as Cloud DNS spelt them.
func encodeSet(set *dnsprovider.RecordSet) *dns.ResourceRecordSet {
	encoded := &dns.ResourceRecordSet{Name: set.Name + ".", Type: set.Type, Ttl: int64(set.TTL), ForceSendFields: []string{"Ttl"}}
	if stored, ok := set.Stored.(*dns.ResourceRecordSet); ok {
		if listed := decodeSet(stored); listed.Equal(set) {
			encoded.Rrdatas = stored.Rrdatas
			return encoded
		}
	}
	for _, value := range set.Values {
		encoded.Rrdatas = append(encoded.Rrdatas, rdata.RFC1035.Encode(set.Type, value))
	}
	return encoded
}
