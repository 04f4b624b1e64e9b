package validate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/planner"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// checkNetwork asks whether the cluster's nodes get their answers from its zone.
func checkNetwork(ctx context.Context, c *planner.Cluster, finder *observe.EclipseFinder) Check {
	check := checkAttachment(c)
	if whyNoZone(c) != "" || check.Status == Fail || check.Status == Unknown {
		return check
	}
	eclipses, err := finder.Find(ctx, &c.Cluster)
	const unsought = "dnsctl could not look for a private zone that answers in this one's place: "
	denied, isDenied := errors.AsType[*dnsprovider.DeniedError](err)
	switch {
	case isDenied && check.Status != Warn:
		return Check{ID: CheckNetwork, Status: check.Status, Message: unsought + denied.Error()}
	case err != nil && !isDenied:
		return Check{ID: CheckNetwork, Status: Warn, Message: unsought + err.Error()}
	}
	for _, eclipse := range eclipses {
		if check.Status != Fail {
			check = checkEclipse(c, eclipse)
		}
	}
	return check
}

// checkEclipse fails only for a name that nodes need. A split horizon may leave the others out on purpose.
func checkEclipse(c *planner.Cluster, eclipse observe.Eclipse) Check {
	verdict := Warn
	if slices.ContainsFunc(eclipse.Lacking, func(name string) bool { return slices.Contains(c.State.NodeNames, name) }) {
		verdict = Fail
	}
	zone := eclipse.Zone
	return Check{
		ID: CheckNetwork, Status: verdict,
		Message: fmt.Sprintf("on %s the private zone %s answers in this one's place, and lacks the cluster's names\n"+
			"expected  %s\nseen      no address for them in %s (%s)",
			eclipse.Network, zone.Name, strings.Join(eclipse.Lacking, ", "), zone.Name, zone.ID),
		Fix: fmt.Sprintf("put the names in that zone too, with a second ClusterDNS that has zone: {id: %s, private: true}; "+
			"or detach it from %s", zone.ID, eclipse.Network),
	}
}

func checkAttachment(c *planner.Cluster) Check {
	_, hasNetworks := c.Provider.(dnsprovider.NetworkAttacher)
	missing := missingNetworks(&c.Cluster)
	pending := lists.Find(c.Pending, func(f finding.Finding) bool { return f.Reason == finding.NoNetwork })
	switch {
	case whyNoZone(c) != "":
		return Check{ID: CheckNetwork, Status: Skip, Message: whyNoZone(c)}
	case !c.Zone.Private:
		return Check{ID: CheckNetwork, Status: Skip, Message: "the zone is public"}
	case !hasNetworks:
		return Check{ID: CheckNetwork, Status: Skip, Message: "this provider's zones have no networks"}
	case len(c.Zone.Networks) == 0 && c.Err != nil:
		return Check{ID: CheckNetwork, Status: Unknown, Message: c.Err.Error()}
	case len(missing) > 0:
		message := fmt.Sprintf("the zone does not answer on the cluster's network\nexpected  %s\nseen      %s",
			listNetworks(missing), listNetworks(c.Zone.Networks))
		return Check{ID: CheckNetwork, Status: Fail, Message: message, Fix: attachFix(c)}
	case pending != nil:
		return Check{ID: CheckNetwork, Status: Warn, Message: pending.Message, Fix: pending.Fix}
	case len(c.State.Zone.Networks) == 0:
		const message = "the spec names no network, so there is none to check"
		return Check{ID: CheckNetwork, Status: Warn, Message: message, Fix: "list the cluster's in spec.zone.networks"}
	}
	return Check{ID: CheckNetwork, Status: Pass}
}

func attachFix(c *planner.Cluster) string {
	const fix = "dnsctl precreate or apply attaches it, and keeps the others"
	if c.Provider.Traits().Name != "route53" {
		return fix
	}
	return fix + "\nRoute 53 does not show a VPC that has the zone through a Profile; if this one does, " +
		"put a VPC that is attached directly in spec.zone.networks instead"
}

// missingNetworks returns those of the cluster's networks to which its zone is not attached.
func missingNetworks(c *observe.Cluster) []dnsprovider.Network {
	return desired.Unattached(c.Zone.Networks, c.State.Zone.Networks)
}

func listNetworks(networks []dnsprovider.Network) string {
	if len(networks) == 0 {
		return "no network"
	}
	texts := make([]string, len(networks))
	for i, network := range networks {
		texts[i] = network.String()
	}
	return strings.Join(texts, ", ")
}
