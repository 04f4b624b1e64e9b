package validate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// These checks need only the spec and the provider, so they read a plan.

func isSpecError(p *plan.Plan) bool {
	_, ok := errors.AsType[plan.SpecError](p.Err)
	return ok
}

// whyNoZone says why checks that need the zone cannot be made, or returns "".
func whyNoZone(p *plan.Plan) string {
	switch {
	case p.Spec.Unpublished != "":
		return "the cluster publishes no DNS: " + p.Spec.Unpublished
	case isSpecError(p):
		return "the spec has to be mended first"
	case p.Zone.ID == "":
		return "there is no zone to check"
	}
	return ""
}

func checkSpec(p *plan.Plan) Check {
	if isSpecError(p) {
		const fix = "mend the spec, or pick the zone that holds its names with --dns-zone"
		return Check{ID: CheckSpec, Status: Fail, Message: p.Err.Error(), Fix: fix}
	}
	return Check{ID: CheckSpec, Status: Pass}
}

func checkZone(p *plan.Plan) Check {
	zoneErr, established := errors.AsType[*plan.ZoneError](p.Err)
	switch {
	case p.Zone.ID != "":
		return Check{ID: CheckZone, Status: Pass}
	case p.Spec.Unpublished != "" || isSpecError(p):
		return Check{ID: CheckZone, Status: Skip, Message: whyNoZone(p)}
	case established:
		return Check{ID: CheckZone, Status: Fail, Message: zoneErr.Message, Fix: zoneErr.Fix}
	case p.Err != nil:
		return Check{ID: CheckZone, Status: Unknown, Message: p.Err.Error()}
	}
	message := "the zone " + p.Zone.Name + " does not exist yet"
	return Check{ID: CheckZone, Status: Fail, Message: message, Fix: "dnsctl precreate or apply creates it"}
}

func checkNetwork(p *plan.Plan) Check {
	_, hasNetworks := p.Provider.(dnsprovider.NetworkAttacher)
	missing := missingNetworks(p)
	pending := lists.Find(p.Pending, func(f plan.Finding) bool { return f.Reason == plan.NoNetwork })
	switch {
	case whyNoZone(p) != "":
		return Check{ID: CheckNetwork, Status: Skip, Message: whyNoZone(p)}
	case !p.Zone.Private:
		return Check{ID: CheckNetwork, Status: Skip, Message: "the zone is public"}
	case !hasNetworks:
		return Check{ID: CheckNetwork, Status: Skip, Message: "this provider's zones have no networks"}
	case len(missing) > 0:
		message := fmt.Sprintf("the zone does not answer on the cluster's network\nexpected  %s\nseen      %s",
			listNetworks(missing), listNetworks(p.Zone.Networks))
		return Check{ID: CheckNetwork, Status: Fail, Message: message, Fix: "dnsctl precreate or apply attaches it, and keeps the others"}
	case pending != nil:
		return Check{ID: CheckNetwork, Status: Warn, Message: pending.Message, Fix: pending.Fix}
	case len(p.Zone.Networks) == 0 && p.Err != nil:
		return Check{ID: CheckNetwork, Status: Unknown, Message: p.Err.Error()}
	case len(p.Spec.Zone.Networks) == 0 && p.Spec.Cloud.Name == "":
		const message = "the spec names no network, so there is none to check"
		return Check{ID: CheckNetwork, Status: Warn, Message: message, Fix: "list the cluster's in spec.zone.networks"}
	}
	return Check{ID: CheckNetwork, Status: Pass}
}

// missingNetworks returns those of the cluster's networks to which its zone is not attached.
func missingNetworks(p *plan.Plan) []dnsprovider.Network {
	var missing []dnsprovider.Network
	for _, change := range p.Changes {
		if change.Action == plan.AttachNetwork {
			missing = append(missing, *change.Network)
		}
	}
	return missing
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

func checkRecords(p *plan.Plan) Check {
	if reason := whyNoZone(p); reason != "" {
		return Check{ID: CheckRecords, Status: Skip, Message: reason}
	}
	verdict := Pass
	var messages, fixes []string
	for _, conflict := range p.Conflicts {
		if conflict.Reason == plan.Hidden {
			verdict = Fail
		} else if verdict == Pass {
			verdict = Warn
		}
		messages = append(messages, conflict.Name+": "+conflict.Message)
		fixes = append(fixes, conflict.Fix)
	}
	if p.Err != nil && verdict != Fail {
		messages = append(messages, p.Err.Error())
		verdict = Unknown
		if p.Zone.ReadOnly != "" {
			verdict = Warn
		}
	}
	return Check{ID: CheckRecords, Status: verdict, Message: strings.Join(messages, "\n"), Fix: strings.Join(slices.Compact(fixes), "\n")}
}
