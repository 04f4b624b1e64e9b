package validate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/diff"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/planner"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/zoneplan"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// These checks need only the spec and the store, so they go by what the planner read.

const specComesFirst = "the spec has to be mended first"

// whyNoZone says why checks that need the zone cannot be made, or returns "".
func whyNoZone(c *planner.Cluster) string {
	switch {
	case c.Spec.Unpublished != "":
		return "the cluster publishes no DNS: " + c.Spec.Unpublished
	case planner.IsSpecError(c.Err):
		return specComesFirst
	case c.Zone.ID == "":
		return "there is no zone to check"
	}
	return ""
}

func checkSpec(c *planner.Cluster) Check {
	if planner.IsSpecError(c.Err) {
		return badSpec(c.Err)
	}
	return Check{ID: CheckSpec, Status: Pass}
}

func badSpec(err error) Check {
	const fix = "mend the spec, or pick the zone that holds its names with --dns-zone"
	return Check{ID: CheckSpec, Status: Fail, Message: err.Error(), Fix: fix}
}

func checkZone(c *planner.Cluster) Check {
	zoneErr, established := errors.AsType[*observe.ZoneError](c.Err)
	switch {
	case c.Zone.ID != "" && len(c.ChoiceWarnings) > 0:
		return Check{ID: CheckZone, Status: Warn, Message: strings.Join(c.ChoiceWarnings, "\n")}
	case c.Zone.ID != "":
		return Check{ID: CheckZone, Status: Pass}
	case c.Spec.Unpublished != "" || planner.IsSpecError(c.Err):
		return Check{ID: CheckZone, Status: Skip, Message: whyNoZone(c)}
	case established:
		return Check{ID: CheckZone, Status: Fail, Message: zoneErr.Message, Fix: zoneErr.Fix}
	case c.Err != nil:
		return Check{ID: CheckZone, Status: Unknown, Message: c.Err.Error()}
	}
	message := "the zone " + c.Zone.Name + " does not exist yet"
	return Check{ID: CheckZone, Status: Fail, Message: message, Fix: "dnsctl precreate or apply creates it"}
}

// danglingDelegation returns the failure for an NS set that still leads to a zone which does not exist.
func danglingDelegation(c *planner.Cluster) (dnscheck.Check, bool) {
	if c.In == nil || c.In.Zone.Exists() || c.In.Zone.Parent == nil {
		return dnscheck.Check{}, false
	}
	zone := c.In.Zone
	ns := zone.Parent.NS(zone.Name)
	if ns == nil {
		return dnscheck.Check{}, false
	}
	return dnscheck.Check{
		Status:  dnscheck.Fail,
		Message: zone.Name + " " + zoneplan.Dangling(ns, zone.Parent.Name, zone.Traits.Name).Message,
		Fix:     "name the provider that has the zone; or, if it is gone, remove the NS set before a stranger takes the name over",
	}, true
}

// notServing is the failure for a zone that is stored, and that its DNS server is not set up to serve.
func notServing(zone observe.Zone) dnscheck.Check {
	lacking := lists.Map(zone.Serving, func(change dnsprovider.ConfigChange) string { return change.Object })
	return dnscheck.Check{
		Status: dnscheck.Fail,
		Message: fmt.Sprintf("the DNS server is not set up to serve %s\nexpected  its block in the Corefile, and its file mounted\n"+
			"seen      a change still to be made to %s", zone.Name, strings.Join(lacking, " and ")),
		Fix: "dnsctl apply sets it up again; dnsctl plan shows how",
	}
}

func checkRecords(c *planner.Cluster) Check {
	if reason := whyNoZone(c); reason != "" {
		return Check{ID: CheckRecords, Status: Skip, Message: reason}
	}
	verdict := Pass
	var messages, fixes []string
	for _, conflict := range c.Conflicts() {
		if conflict.Reason == finding.Hidden {
			verdict = Fail
		} else if verdict == Pass {
			verdict = Warn
		}
		messages = append(messages, conflict.Name+": "+conflict.Message)
		fixes = append(fixes, conflict.Fix)
	}
	for _, effect := range c.Effects {
		verdict = Warn
		messages = append(messages, effect.String())
	}
	if c.Err != nil && verdict != Fail {
		messages = append(messages, c.Err.Error())
		verdict = Unknown
		if c.Zone.ReadOnly != "" {
			verdict = Warn
		}
	}
	return Check{ID: CheckRecords, Status: verdict, Message: strings.Join(messages, "\n"), Fix: strings.Join(slices.Compact(fixes), "\n")}
}

// withPrecreateAdvice is for a cluster that has names which do not exist yet.
func withPrecreateAdvice(negativeTTL Check, c *planner.Cluster) Check {
	isNewName := func(change diff.Change) bool { return !change.Inventory && len(c.In.Zone.Records[change.Name]) == 0 }
	if negativeTTL.Status == Pass && slices.ContainsFunc(c.Records.Changes, isNewName) {
		negativeTTL.Fix = "run precreate before anything looks the cluster's names up"
	}
	return negativeTTL
}
