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

// notes returns the flags that a user may have meant to give for this plan.
func notes(p *plan.Plan, wait time.Duration) []string {
	var notes []string
	if name := balancedPlaceholder(p); p.Goal() == plan.Precreate && name != "" {
		const advice = "if another tool, such as Terraform, is to write it, use --api-managed=false"
		notes = append(notes, name+" is a load balancer's name; "+advice)
	}
	if wait > 0 && p.WaitsForLoadBalancer() {
		notes = append(notes, "with --wait, the pending names of "+p.Spec.Name+" are written too, once their load balancer exists")
	}
	if ttl := delegationTTL(p); wait < ttl {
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
