// Package plan compares a cluster's tasks with what its zone holds, and applies the difference.
//
// Make does all the reading and Apply all the writing. What lies between them is pure, and is the
// same for precreate, apply and delete.
package plan

import (
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Goal is what a plan sets out to do.
type Goal int

// The goals.
const (
	// Converge brings the zone and its records to the spec.
	Converge Goal = iota
	// Precreate adds the zone and placeholders, and changes no existing record.
	Precreate
	// Remove takes away what dnsctl made for the cluster.
	Remove
)

// Options apply to every cluster of a run.
type Options struct {
	Goal Goal
	// Adopt lists names whose records dnsctl may take over. AdoptAll stands for every name of the
	// spec, which the inventory's name is not.
	Adopt    []string
	AdoptAll bool
	// DeleteZone makes Remove take away the delegation and the zone too, if dnsctl created the
	// zone and nothing else is in it.
	DeleteZone bool
	// Progress, if not nil, is told of each cluster that Make has prepared or Apply has written. It
	// is called from several goroutines.
	Progress func(cluster string)
	// Now is the creation time of a new inventory. The default is the present.
	Now time.Time
}

// Cluster is a spec and the services that it is planned against.
type Cluster struct {
	Spec cluster.Spec
	// Provider may be nil for a cluster that publishes nothing. Clusters whose providers are equal
	// (==) share their requests.
	Provider dnsprovider.Provider
	// Parent, if not nil, holds the zone above, from which the cluster's zone is to be delegated.
	Parent dnsprovider.Provider
	// ProviderURL and ParentURL are kept in a saved plan, for Open to connect with.
	ProviderURL, ParentURL string
	// Cloud may be nil, which leaves every task that needs it pending.
	Cloud cloud.Finder
}

// Plan is what one cluster needs done in one zone, and after Apply what was done.
type Plan struct {
	Cluster
	// Zone has no Name if none was chosen, and no ID while it is still to be created.
	Zone    dnsprovider.Zone
	Changes []Change
	// Conflicts stop all of the cluster's writes.
	Conflicts []Finding
	// Pending tasks wait for a load balancer, a network, or a zone to become empty.
	Pending []Finding
	// Skipped are names that dnsctl leaves as they are, each with the reason.
	Skipped  []Finding
	Warnings []string
	// Err says why the plan could not be made or applied.
	Err error

	opts Options
	// intent is nil in a saved plan, which is never planned again.
	intent  *intent
	newZone dnsprovider.NewZone
	// parent is the zone that the Delegation changes are in.
	parent dnsprovider.Zone
	// delegation is the NS set and glue that a teardown takes out of it.
	delegation []dnsprovider.RecordSet
	// receipts identify what Apply wrote.
	receipts []receipt
	// applied is set once the plan has been given to Apply.
	applied bool
}

// Action is the kind of a change.
type Action string

// The actions.
const (
	Create        Action = "create"
	Update        Action = "update"
	Delete        Action = "delete"
	CreateZone    Action = "create-zone"
	AttachNetwork Action = "attach-network"
	DeleteZone    Action = "delete-zone"
	// Configure changes the DNS server so that it serves the zone.
	Configure Action = "configure"
)

// Change is one step of a plan.
type Change struct {
	Action  Action                     `json:"action"`
	Cluster string                     `json:"cluster"`
	Zone    string                     `json:"zone"`
	Name    string                     `json:"name"`
	Type    string                     `json:"type"`
	Before  *dnsprovider.RecordSet     `json:"before"`
	After   *dnsprovider.RecordSet     `json:"after"`
	Network *dnsprovider.Network       `json:"network,omitempty"`
	Config  []dnsprovider.ConfigChange `json:"config,omitempty"`
	// Delegation marks a change to the parent zone. A new zone's NS set has no values until it exists.
	Delegation bool `json:"delegation,omitempty"`
	// Inventory marks dnsctl's own bookkeeping, and Adopted a record that was not dnsctl's.
	Inventory bool `json:"inventory,omitempty"`
	Adopted   bool `json:"adopted,omitempty"`
	Applied   bool `json:"applied"`
}

// IsRecord reports whether the change belongs to the cluster's one batch of record changes.
func (c Change) IsRecord() bool {
	return !c.Delegation && (c.Action == Create || c.Action == Update || c.Action == Delete)
}

// isTeardown reports whether the change follows the record changes, where all others precede them.
func (c Change) isTeardown() bool {
	return c.Action == DeleteZone || c.Delegation && c.Action == Delete
}

func actionOf(before, after *dnsprovider.RecordSet) Action {
	switch {
	case before == nil:
		return Create
	case after == nil:
		return Delete
	}
	return Update
}

// Finding is something that a user should know about a name.
type Finding struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
	Type    string `json:"type,omitempty"`
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// Reason is the kind of a finding.
type Reason string

// The reasons.
const (
	// NotOurs is a record that dnsctl does not own.
	NotOurs Reason = "not-ours"
	// Untouchable is a record that dnsctl does not change even with Adopt.
	Untouchable Reason = "untouchable"
	// Hidden is a name below a delegation inside the zone.
	Hidden Reason = "hidden"
	// BadInventory is an inventory that is mangled or another owner's.
	BadInventory Reason = "inventory"
	// Stale is a plan whose records changed before it was applied.
	Stale Reason = "stale"
	// NoLoadBalancer and NoNetwork are what a pending task waits for.
	NoLoadBalancer Reason = "no-load-balancer"
	NoNetwork      Reason = "no-network"
	// Answered is a name that needs no placeholder.
	Answered Reason = "answered"
	// NoTarget is a real record that stays because the spec has nothing to put in its place.
	NoTarget Reason = "no-target"
	// Unmanaged is a name that another tool writes.
	Unmanaged Reason = "unmanaged"
	// Unpublished is a cluster that has no DNS.
	Unpublished Reason = "unpublished"
	// ZoneInUse is a zone that was to be deleted and must stay.
	ZoneInUse Reason = "zone-in-use"
	// Shared is a record that left one cluster's spec and that another cluster of the run needs.
	Shared Reason = "shared"
	// NothingOwned is a cluster to remove that has no inventory or no zone.
	NothingOwned Reason = "nothing-owned"
)

// Writable reports whether Apply would write anything for this plan.
func (p *Plan) Writable() bool {
	return p.Err == nil && len(p.Conflicts) == 0 && slices.ContainsFunc(p.Changes, func(c Change) bool { return !c.Applied })
}

func (p *Plan) progress() {
	if p.opts.Progress != nil {
		p.opts.Progress(p.Spec.Name)
	}
}

// Goal returns what the plan was made for.
func (p *Plan) Goal() Goal { return p.opts.Goal }

// Wanted returns the sets that the spec asks for, as far as their targets are known.
func (p *Plan) Wanted() []dnsprovider.RecordSet {
	if p.intent == nil {
		return nil
	}
	return slices.Clone(p.intent.sets)
}

// batch returns the record changes as the provider takes them.
func (p *Plan) batch() []dnsprovider.Change {
	var batch []dnsprovider.Change
	for _, change := range p.Changes {
		if change.IsRecord() {
			batch = append(batch, dnsprovider.Change{Old: change.Before, New: change.After})
		}
	}
	return batch
}
