package test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"

	"github.com/google/go-cmp/cmp"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// runInTwoOrders requires the same plans and the same records from two orders of the input. It
// runs the one, puts the stores back, and runs the other.
func (h *history) runInTwoOrders(command fleetCommand) {
	if len(command.wishes) == 1 {
		h.runUndisturbed(command)
		return
	}
	reordered := command
	reordered.wishes = shuffled(h, command.wishes)
	if slices.Equal(reordered.clusters(), command.clusters()) {
		slices.Reverse(reordered.wishes)
	}
	planDiff := cmp.Diff(h.describePlans(command), h.describePlans(reordered))

	start := h.now
	reordered.execute(h.Context(), h.directProviders())
	otherEnd := h.readStores()
	h.restore(otherEnd, start)

	h.runUndisturbed(command)
	if planDiff != "" {
		h.failf("order", "the plans differ in the order %v (+):\n%s", reordered.clusters(), planDiff)
	}
	if otherEnd.String() != h.now.String() {
		h.failf("order", "in the order %v the stores end as:\n%s", reordered.clusters(), otherEnd)
	}
	h.counts[ordersCompared]++
}

// describePlans returns all that a user would see of each cluster's plan.
func (h *history) describePlans(command fleetCommand) map[string]string {
	described := map[string]string{}
	for _, p := range command.makePlans(h.Context(), h.directProviders()) {
		shown := []any{p.Changes, p.Conflicts, p.Pending, p.Skipped, p.Warnings, fmt.Sprint(p.Err)}
		described[p.Spec.Name] = string(got(json.MarshalIndent(shown, "", " ")))
	}
	return described
}

// restore takes the stores from one state back to an earlier one.
func (h *history) restore(from, to snapshot) {
	provider, zone := h.store.direct(), from.zone
	if zone == nil && to.zone != nil {
		zone = h.createZoneAgain(provider, *to.zone)
		if to.isDelegated() {
			// A cloud gives the new zone other servers.
			ns := *to.nsSet()
			ns.Values, ns.Stored = zone.NameServers, nil
			to.delegation[rrset.KeyOf(&ns)] = &ns
		}
		to.zone = zone
	}
	if changes := from.sets.changesTo(to.sets); len(changes) > 0 {
		got(provider.Apply(h.Context(), *zone, changes))
	}
	if zone != nil && to.zone == nil {
		got(provider.(dnsprovider.ZoneDeleter).DeleteZone(h.Context(), *zone))
	}
	if changes := from.delegation.changesTo(to.delegation); len(changes) > 0 {
		got(h.parentStore.direct().Apply(h.Context(), h.parent, changes))
	}
	h.now = h.readStores()
	if h.now.String() != to.String() {
		h.failf("the test itself", "the stores could not be put back to:\n%s", to)
	}
}

func (h *history) createZoneAgain(provider dnsprovider.Provider, old dnsprovider.Zone) *dnsprovider.Zone {
	zone := got(provider.(dnsprovider.ZoneCreator).CreateZone(h.Context(), dnsprovider.NewZone{
		Name: dev, ForeignParent: old.ForeignParent,
		NameServers: map[string][]netip.Addr{specNameServer: {netip.MustParseAddr(specNameServerAddress)}},
	}))
	if server, ok := provider.(dnsprovider.ZoneServer); ok {
		got(server.Serve(h.Context(), zone))
	}
	return &zone
}
