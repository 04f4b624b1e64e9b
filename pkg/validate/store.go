package validate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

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
		return Check{ID: "spec", Status: Fail, Message: p.Err.Error(), Fix: "mend the spec, or pick the zone that holds its names with --dns-zone"}
	}
	return Check{ID: "spec", Status: Pass}
}

func checkZone(p *plan.Plan) Check {
	check := Check{ID: "zone", Status: Pass}
	zoneErr, established := errors.AsType[*plan.ZoneError](p.Err)
	switch {
	case p.Zone.ID != "":
	case p.Spec.Unpublished != "" || isSpecError(p):
		check.Status, check.Message = Skip, whyNoZone(p)
	case established:
		check.Status, check.Message, check.Fix = Fail, zoneErr.Message, zoneErr.Fix
	case p.Err != nil:
		check.Status, check.Message = Unknown, p.Err.Error()
	default:
		check.Status, check.Message, check.Fix = Fail, "the zone "+p.Zone.Name+" does not exist yet", "dnsctl precreate or apply creates it"
	}
	return check
}

func checkNetwork(p *plan.Plan) Check {
	check := Check{ID: "network", Status: Skip, Message: whyNoZone(p)}
	_, hasNetworks := p.Provider.(dnsprovider.NetworkAttacher)
	var missing []string
	for _, change := range p.Changes {
		if change.Action == plan.AttachNetwork {
			missing = append(missing, change.Network.String())
		}
	}
	pending := slices.IndexFunc(p.Pending, func(f plan.Finding) bool { return f.Reason == plan.NoNetwork })
	switch {
	case check.Message != "":
	case !p.Zone.Private:
		check.Message = "the zone is public"
	case !hasNetworks:
		check.Message = "this provider's zones have no networks"
	case len(missing) > 0:
		check.Status, check.Fix = Fail, "dnsctl precreate or apply attaches it, and keeps the others"
		check.Message = fmt.Sprintf("the zone does not answer on the cluster's network\nexpected  %s\nseen      %s", strings.Join(missing, ", "), listNetworks(p.Zone))
	case pending >= 0:
		check.Status, check.Message, check.Fix = Warn, p.Pending[pending].Message, p.Pending[pending].Fix
	case len(p.Zone.Networks) == 0 && p.Err != nil:
		check.Status, check.Message = Unknown, p.Err.Error()
	case len(p.Spec.Zone.Networks) == 0 && p.Spec.Cloud.Name == "":
		check.Status, check.Message, check.Fix = Warn, "the spec names no network, so there is none to check", "list the cluster's in spec.zone.networks"
	default:
		check.Status, check.Message = Pass, ""
	}
	return check
}

func listNetworks(zone dnsprovider.Zone) string {
	if len(zone.Networks) == 0 {
		return "no network"
	}
	texts := make([]string, len(zone.Networks))
	for i, network := range zone.Networks {
		texts[i] = network.String()
	}
	return strings.Join(texts, ", ")
}

func checkRecords(p *plan.Plan) Check {
	check := Check{ID: "records", Status: Pass}
	if reason := whyNoZone(p); reason != "" {
		check.Status, check.Message = Skip, reason
		return check
	}
	var messages, fixes []string
	for _, conflict := range p.Conflicts {
		if conflict.Reason == plan.Hidden {
			check.Status = Fail
		} else if check.Status == Pass {
			check.Status = Warn
		}
		messages, fixes = append(messages, conflict.Name+": "+conflict.Message), append(fixes, conflict.Fix)
	}
	switch {
	case p.Err == nil || check.Status == Fail:
	case p.Zone.ReadOnly != "":
		check.Status, messages = Warn, append(messages, p.Err.Error())
	default:
		check.Status, messages = Unknown, append(messages, p.Err.Error())
	}
	check.Message, check.Fix = strings.Join(messages, "\n"), strings.Join(slices.Compact(fixes), "\n")
	return check
}
