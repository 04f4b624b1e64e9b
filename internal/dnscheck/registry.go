package dnscheck

import (
	"context"
	"fmt"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file lets a wait follow a delegation as it spreads through a registry's many servers, and ask nothing else meanwhile.

// Denial is a zone that some of its registry's servers say does not exist.
type Denial struct {
	domain string
	// addresses counts those of the servers.
	addresses int
}

func (d Denial) String() string {
	return fmt.Sprintf("the registry has no delegation for %s at %d of its servers' addresses", d.domain, d.addresses)
}

func (c *Client) noteDenial(zone string, trace []dnswalk.Step) {
	if isRegistered(zone) && lacksDelegation(trace) {
		c.denial.Store(&Denial{zone, len(lists.Filter(trace, denies))})
	}
}

// Denial returns one that this look has met, or nil.
func (c *Client) Denial() *Denial { return c.denial.Load() }

// StillDenies asks about an earlier look's denial. This look is not whole if it ends with that.
func (c *Client) StillDenies(ctx context.Context, earlier Denial) bool {
	c.walker.TakeShortCut()
	c.noteDenial(earlier.domain, c.walker.Trace(ctx, earlier.domain))
	return c.Denial() != nil
}
