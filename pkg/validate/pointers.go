package validate

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/namestatus"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/planner"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file adds a cluster's PTR records to what Status and Run say of it.

// pointerView is some PTR sets' states, and what is to be said beside them.
type pointerView struct {
	names []Name
	notes []string
}

func (o *Overview) add(views ...pointerView) {
	for _, view := range views {
		o.Names = append(o.Names, view.names...)
		for _, note := range view.notes {
			if !slices.Contains(o.Notes, note) {
				o.Notes = append(o.Notes, note)
			}
		}
	}
}

// addPointers follows the overview of the cluster's forward zone.
func (s *session) addPointers(ctx context.Context, c *observed, view *Overview) {
	if view.Err != nil || c.Spec.Unpublished != "" {
		return
	}
	if c.store == nil {
		view.add(parallel.Map(c.State.Pointers, func(set desired.Set) pointerView { return s.pointerFromDNS(ctx, c, set) })...)
		view.add(s.listedPointersFromDNS(ctx, c)...)
	} else {
		view.add(s.viewsOf(ctx, c.parts)...)
		view.add(s.aliasViews(ctx, c)...)
		view.add(unplacedView(c))
	}
	if ctx.Err() != nil {
		view.Names, view.Err = nil, fmt.Errorf("stopped before its servers had answered: %w", context.Cause(ctx))
	}
}

// viewsOf judges parts as clusters are judged. One that fails leaves the cluster's other names in sight.
func (s *session) viewsOf(ctx context.Context, parts []*observed) []pointerView {
	return lists.Map(s.overviews(ctx, parts, namestatus.Options{Goal: namestatus.Resolves}), func(view Overview) pointerView {
		if view.Err != nil {
			view.Names = []Name{unasked(view.Cluster.Spec.Name, view.Zone.Name, view.Err.Error(), "")}
		}
		if view.StoreOnly {
			view.Notes = []string{view.Zone.Name + " is private, so its PTR records were read from the store; --nameserver asks a server"}
		}
		return pointerView{view.Names, view.Notes}
	})
}

func unasked(cluster, name, message, fix string) Name {
	return Name{
		Cluster: cluster, Name: name, Type: "PTR", State: Unasked, Expected: []string{}, Servers: []Answer{}, Message: message, Fix: fix,
	}
}

// unplacedView reports the PTR sets for which the provider has no zone.
func unplacedView(c *observed) pointerView {
	var view pointerView
	_, view.notes = planner.PointerProblems(&c.Cluster)
	for _, pointer := range lists.Filter(c.Pointers.Unplaced, func(p observe.UnplacedPointer) bool { return !p.Task.Optional }) {
		name := unasked(c.Spec.Name, pointer.Task.Name, "has no zone: "+pointer.Why.Message, pointer.Why.Fix)
		name.State, name.Expected = Missing, pointer.Data.Values
		view.names = append(view.names, name)
	}
	if err := c.Pointers.Err; err != nil {
		view.names = append(view.names, unasked(c.Spec.Name, c.Spec.Name, err.Error(), ""))
	}
	for _, zone := range c.Pointers.Unreached {
		view.names = append(view.names, unasked(c.Spec.Name, zone.Name, zone.Message, "name that with --reverse-provider URL"))
	}
	return view
}

// aliasViews reports each CNAME on the way to a PTR set that resolvers do not get. The sets themselves
// are judged in their zones.
func (s *session) aliasViews(ctx context.Context, c *observed) []pointerView {
	var moved []desired.Set
	for _, part := range append([]*observed{c}, c.parts...) {
		// Named servers and those of a private zone need not have the zone above.
		if len(s.opts.NameServers) == 0 && !part.Zone.Private {
			moved = append(moved, lists.Filter(part.State.Sets, func(set desired.Set) bool { return len(set.Aliases) > 0 })...)
		}
	}
	return parallel.Map(moved, func(set desired.Set) pointerView { return s.aliasView(ctx, c.Spec.Name, set) })
}

func (s *session) aliasView(ctx context.Context, cluster string, set desired.Set) pointerView {
	chain := slices.Concat(set.Aliases, []string{set.Name})
	for i, name := range set.Aliases {
		alias := &dnsprovider.RecordSet{Name: name, Type: "CNAME", Values: chain[i+1 : i+2]}
		query := namestatus.Query{Cluster: cluster, Name: name, Type: "CNAME", Want: alias, LeadsToPointer: true}
		if view := s.ask(ctx, s.finder.ServersOf(ctx, name, "PTR"), query); view.names[0].State != Live {
			return view
		}
	}
	return pointerView{}
}

func (s *session) ask(ctx context.Context, servers namestatus.ServerSet, query namestatus.Query) pointerView {
	results := servers.Check(ctx, []namestatus.Query{query}, namestatus.Options{Goal: namestatus.Resolves})
	return pointerView{namesOf(query.Cluster, results, false), notesOf(servers, results)}
}

// canAskAbout is false for a private address, unless the run has been told of the network's own DNS.
func (s *session) canAskAbout(reverseName string) bool {
	return !dnsname.IsPrivateReverse(reverseName) || len(s.opts.NameServers) > 0 || len(s.opts.Roots) > 0 || s.opts.RecursiveOnly
}

const (
	privateAddress = "the Internet's DNS has no PTR record for a private address"
	whomToAsk      = "say whom to ask with --nameserver, or give --recursive-only"
)

// pointerFromDNS goes from an address's name to its PTR set as a resolver does.
func (s *session) pointerFromDNS(ctx context.Context, c *observed, set desired.Set) pointerView {
	cluster := c.Spec.Name
	unchecked := func(why string) pointerView {
		return pointerView{notes: []string{cluster + ": not all of its PTR records were checked: " + why}}
	}
	switch {
	case s.canAskAbout(set.Name):
	case set.Task.Optional:
		return unchecked(privateAddress + "; " + whomToAsk)
	default:
		return pointerView{names: []Name{unasked(cluster, set.Name, privateAddress, whomToAsk)}}
	}

	servers := s.finder.ServersOf(ctx, set.Name, "PTR")
	for len(set.Aliases) < dnswalk.MaxCNAMEs {
		alias := lists.Find(servers.Lookup(ctx, set.Name, "PTR"), func(held *dnsprovider.RecordSet) bool { return held.Type == "CNAME" })
		if alias == nil {
			break
		}
		set = set.MovedTo(rrset.Target(*alias))
		servers = s.finder.ServersOf(ctx, set.Name, "PTR")
	}
	view := s.ask(ctx, servers, namestatus.Query{Cluster: cluster, Name: set.Name, Type: "PTR", Want: set.Data})
	if set.Task.Optional && len(set.Aliases) == 0 && s.hasNoReverseZone(ctx, servers, view.names[0]) {
		return unchecked("no server has a reverse zone for " + networkOf(set.Name).String())
	}
	if broken := s.aliasView(ctx, cluster, set); len(broken.names) > 0 {
		return broken
	}
	return view
}

// hasNoReverseZone reports whether the named servers turn the question down, or whether it ends at a
// zone that is nobody's to write in.
func (s *session) hasNoReverseZone(ctx context.Context, servers namestatus.ServerSet, name Name) bool {
	switch {
	case servers.IsDelegated():
		return name.State == Missing && dnscheck.IsRegistryReverseZone(servers.Zone())
	case name.State == Missing:
		return s.client.LacksReverseZone(ctx, name.Name)
	}
	return name.State == Unasked
}

// networkOf returns the /24 or the /64 of a PTR record, so that a cluster's hosts share one note.
func networkOf(reverseName string) netip.Prefix {
	address, bits := dnsname.Address(reverseName), 64
	if address.Is4() {
		bits = 24
	}
	return netip.PrefixFrom(address, bits).Masked()
}

// listedPointersFromDNS is for a cluster that is known by name alone.
func (s *session) listedPointersFromDNS(ctx context.Context, c *observed) []pointerView {
	var views []pointerView
	for _, listed := range c.listedZones {
		zone := dnsprovider.Zone{Name: listed.Name}
		var view pointerView
		if s.canAskAbout(zone.Name) {
			state := c.State.InReverseZone(zone, false)
			part := &observed{Cluster: observe.Cluster{State: state, Spec: c.Spec, Zone: zone}, given: c.given}
			view = s.viewsOf(ctx, []*observed{part})[0]
		}
		if len(view.names) == 0 {
			view.notes = []string{"the PTR records in " + zone.Name + " were not checked, as DNS shows no inventory there; " + whomToAsk}
		}
		views = append(views, view)
	}
	return views
}

// withPointers adds to the check of a cluster's records what is in the way of its PTR records.
func withPointers(check Check, c *planner.Cluster) Check {
	if check.Status == Skip {
		return check
	}
	parts := lists.Filter(c.Parts, func(part *planner.Cluster) bool { return !part.IsHeld() })
	others := lists.Map(parts, func(part *planner.Cluster) Check {
		if planner.IsSpecError(part.Err) {
			return Check{Status: Fail, Message: part.Err.Error()}
		}
		return checkRecords(part)
	})
	conflicts, warnings := planner.PointerProblems(&c.Cluster)
	for _, conflict := range conflicts {
		others = append(others, Check{Status: Fail, Message: conflict.Name + ": " + conflict.Message, Fix: conflict.Fix})
	}
	for _, warning := range warnings {
		others = append(others, Check{Status: Warn, Message: warning})
	}
	if err := c.Pointers.Err; err != nil {
		others = append(others, Check{Status: Unknown, Message: err.Error()})
	}

	worstFirst := []Verdict{Fail, Unknown, Warn, Pass, Skip}
	for _, other := range others {
		check.Status = slices.MinFunc([]Verdict{check.Status, other.Status}, func(a, b Verdict) int {
			return cmp.Compare(slices.Index(worstFirst, a), slices.Index(worstFirst, b))
		})
		check.Message = strings.TrimSpace(check.Message + "\n" + other.Message)
		if !strings.Contains(check.Fix, other.Fix) {
			check.Fix = strings.TrimSpace(check.Fix + "\n" + other.Fix)
		}
	}
	return check
}
