package dnscheck

import (
	"context"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
)

// This file lets a wait follow a delegation as it spreads through a registry's many servers, and ask nothing else meanwhile.

func (c *Client) noteDenial(zone string, trace []dnswalk.Step) {
	if isRegistered(zone) && lacksDelegation(trace) {
		c.deniedDomain.Store(&zone)
	}
}

// DeniedDomain returns a zone of this look that some of its registry's servers say does not exist, or "".
func (c *Client) DeniedDomain() string {
	if domain := c.deniedDomain.Load(); domain != nil {
		return *domain
	}
	return ""
}

// StillDenies reports whether some of them do so in this look, which is then not whole.
func (c *Client) StillDenies(ctx context.Context, domain string) bool {
	c.walker.TakeShortCut()
	c.noteDenial(domain, c.walker.Trace(ctx, domain))
	return c.DeniedDomain() != ""
}
