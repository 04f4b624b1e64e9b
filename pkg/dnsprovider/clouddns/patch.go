package clouddns

import (
	"context"
	"errors"
	"log/slog"

	dns "google.golang.org/api/dns/v1"

	"github.com/dnsctl/dnsctl/internal/service/gcpclient"
	"github.com/dnsctl/dnsctl/internal/util/poll"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// patchZone replaces the fields that are set, as gcloud does: the body repeats the zone's name, and
// the operation is awaited.
func (p *Provider) patchZone(ctx context.Context, name string, fields dns.ManagedZone, retryable func(error) bool) error {
	fields.Name = name
	operation, err := gcpclient.Call(ctx, "dns.managedZones.update", retryable, func() (*dns.Operation, error) {
		operation, err := p.service.ManagedZones.Patch(p.project, name, &fields).Context(ctx).Do()
		if err == nil && operation.Id == "" && operation.Status != "done" {
			return nil, gcpclient.ErrNotGoogles
		}
		return operation, err
	})
	if err != nil || operation.Status == "done" {
		return err
	}
	err = p.awaitOperation(ctx, name, operation.Id)
	// The patch was accepted, so it goes through whether or not these credentials may watch it.
	if _, denied := errors.AsType[*dnsprovider.DeniedError](err); denied {
		slog.Debug(err.Error())
		return nil
	}
	return err
}

func (p *Provider) awaitOperation(ctx context.Context, zone, id string) error {
	return poll.Until(ctx, "Cloud DNS to finish updating the zone "+zone, func() (bool, error) {
		operation, err := gcpclient.Call(ctx, "dns.managedZoneOperations.get", gcpclient.Transient, func() (*dns.Operation, error) {
			return p.service.ManagedZoneOperations.Get(p.project, zone, id).Context(ctx).Do()
		})
		return err == nil && operation.Status == "done", err
	})
}
