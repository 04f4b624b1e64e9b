package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// This file puts advice in terms of the command's flags, which the library does not name.

// propagationTime is ample for a provider to take a change to all of its servers.
const propagationTime = 2 * time.Minute

func advised(findings []plan.Finding) []plan.Finding {
	return lists.Map(findings, func(f plan.Finding) plan.Finding {
		if f.Reason == plan.Dangling {
			f.Fix = "if nothing uses those servers, remove it before a stranger takes the name over: run this delete again with\n" +
				fmt.Sprintf("--delete-zone --dns-zone %s --adopt=%[1]s", f.Name)
		}
		if f.Reason == plan.Displaces {
			f.Fix += "\nor, to let them go, apply with --adopt=" + f.Name
		}
		return f
	})
}

// withAdoptLines adds the other way to take a set over, which a pull request can express.
func withAdoptLines(conflicts []plan.Finding) []plan.Finding {
	return lists.Map(conflicts, func(f plan.Finding) plan.Finding {
		if f.Adopt != "" {
			f.Fix += "\nor give --allow-adopt, and have this in the spec:\n  adopt:\n    - " + f.Adopt
		}
		return f
	})
}

// notes returns the flags that a user may have meant to give. Of each kind it gives the first plan's.
func notes(plans []*plan.Plan, wait time.Duration) []string {
	var unmanaged, pending string
	var ttl time.Duration
	for _, p := range lists.Filter(plans, func(p *plan.Plan) bool { return p.Err == nil }) {
		if name := balancedPlaceholder(p); p.Goal() == plan.Precreate && name != "" && unmanaged == "" {
			unmanaged = name + " is a load balancer's name; if another tool, such as Terraform, is to write it, use --api-managed=false"
		}
		if wait > 0 && p.WaitsForLoadBalancer() {
			pending = "with --wait, the pending names are written too, once their load balancer exists"
		}
		ttl = max(ttl, delegationTTL(p))
	}
	notes := lists.Filter([]string{unmanaged, pending}, func(note string) bool { return note != "" })
	if wait < ttl {
		enough := ttl + propagationTime
		notes = append(notes, fmt.Sprintf("--wait %v waits for the provider and the NS set's TTL before the zone goes", enough))
	}
	return notes
}

// balancedPlaceholder returns a load balancer's name on which the plan puts a placeholder, or "".
func balancedPlaceholder(p *plan.Plan) string {
	for _, endpoint := range p.Spec.Endpoints() {
		isPlaceholder := func(c plan.Change) bool { return c.Name == endpoint.Name && precreate.IsPlaceholder(c.After) }
		if endpoint.Balanced && slices.ContainsFunc(p.Changes, isPlaceholder) {
			return endpoint.Name
		}
	}
	return ""
}

// delegationTTL returns the TTL of the NS set that the plan removes before it deletes a zone, or 0.
func delegationTTL(p *plan.Plan) time.Duration {
	removal := lists.Find(p.Changes, func(c plan.Change) bool { return c.Delegation && c.Action == plan.Delete && c.Type == "NS" })
	if removal == nil || !slices.ContainsFunc(p.Changes, func(c plan.Change) bool { return c.Action == plan.DeleteZone }) {
		return 0
	}
	return time.Duration(removal.Before.TTL) * time.Second
}
