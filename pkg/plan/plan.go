// Package plan compares what clusters want with what their zones hold, and applies the difference.
//
// Make reads and decides, and Apply writes. The clusters of one zone are planned together, so give
// Make all of a run's clusters at once: a name can then pass between them, and their order changes
// nothing. Package connect opens the providers.
package plan

import (
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/planner"
	"github.com/dnsctl/dnsctl/internal/util/lists"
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
	// Revert puts back what a run changed. Such plans come from OpenWith, and not from Make.
	Revert
)

// Options apply to every cluster of a run.
type Options struct {
	Goal Goal
	// Adopt lists names whose records dnsctl may take over. AdoptAll stands for every name of the
	// spec, which the inventory's name is not.
	Adopt    []string
	AdoptAll bool
	// AllowAdopt lets each spec take over the sets in its Adopt.
	AllowAdopt bool
	// Bystanders are the clusters that the run does not change. It takes away no name that one of them wants.
	// One whose zone has both its ID and its Name keeps nothing in another zone of that name.
	Bystanders []cluster.Spec
	// Exact has Apply treat the plans as saved ones: it makes just their changes, or finds them stale.
	Exact bool
	// OnlyWithChanges is for a caller that asks for consent only if there are changes. Apply then writes
	// nothing without any, where it might otherwise note in a zone's mark that its parent is elsewhere.
	OnlyWithChanges bool
	// DeleteZone makes Remove take away the delegation and the zone too, if dnsctl created the
	// zone and nothing else is in it.
	DeleteZone bool
	// DelegationWait is how long Apply may wait, once a zone's NS set is gone, before it deletes the
	// zone. It waits for the parent's provider, and then for the set's TTL. The plan has a warning
	// if that is not long enough.
	DelegationWait time.Duration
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
	// Parent, if not nil, holds the zone above, from which the cluster's zone is to be delegated. A
	// spec that has Zone.DelegateFrom needs one.
	Parent dnsprovider.Provider
	// ProviderURL and ParentURL are kept in a saved plan, for Open to connect with.
	ProviderURL, ParentURL string
	// Cloud may be nil, which leaves every task that needs it pending.
	Cloud cloud.Finder
	// Attacher, if not nil, attaches the cluster's networks in place of Provider, as when they are in another account.
	Attacher dnsprovider.NetworkAttacher
	// Reverse, if not nil, has the cluster's reverse zones in place of Provider. A spec that has a
	// ReverseProvider needs one. ReverseURL is kept in a saved plan.
	Reverse    dnsprovider.Provider
	ReverseURL string
	// Aliases, if not nil, finds a classless delegation (RFC 2317) whose parent zone is not at that provider.
	Aliases AliasFinder
	// IsAtReverseProvider is set in the plan of a reverse zone whose Provider is the cluster's Reverse.
	IsAtReverseProvider bool
}

// Plan is what one cluster needs done in one zone, and after Apply what was done.
//
// A step that sets up or delegates the zone is in the plan of each cluster that needs it, and is
// taken once. A teardown is in the plan of one of the zone's clusters.
//
// A cluster with PTR records has a further plan for each reverse zone, and one with no Zone if some of
// them have none. Forward tells those from the others.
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
	// Effects are the warnings about other names' answers, as data.
	Effects []Effect
	// Err says why the plan could not be made or applied.
	Err error

	opts Options
	// planned is nil in a saved plan, which is never planned again.
	planned *planner.Cluster
	// in is shared by the plans of one zone.
	in *zoneRun
	// batch is the same for the plans of a zone whose record changes must land together.
	batch string
	// receipts identify what Apply wrote.
	receipts []receipt
	// teardown is set once Apply has deleted the zone by this plan.
	teardown *teardown
	// applied is set once the plan has been given to Apply.
	applied bool
	// sentIn has the batch of each write that landed, or may have. isInDoubt is set for the latter.
	sentIn    []string
	isInDoubt bool
	// shares are, in a saved plan that takes records away, the sets that another cluster's plan changes for this one too.
	shares []rrset.Key
	// isInverted marks a plan that undoes a run, and isInPlace a saved one whose changes are there already.
	isInverted, isInPlace bool
	// forward and reverse link the plans of one cluster.
	forward *Plan
	reverse []*Plan
	// lastStep is the inventory's change as it was planned, while the store has one that lists more zones.
	lastStep *Change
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

// Change is one step of a plan. Its Before and After may be shared with other changes, and must not be altered.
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
	// Inventory marks dnsctl's own bookkeeping, and Adopted a record that was not dnsctl's, or a zone
	// that takes names from the rest of its server's configuration.
	Inventory bool `json:"inventory,omitempty"`
	Adopted   bool `json:"adopted,omitempty"`
	// From is the other cluster of the run that gives Before up, in the same batch.
	From    string `json:"from,omitempty"`
	Applied bool   `json:"applied"`
}

// IsRecord reports whether the change belongs to the cluster's one batch of record changes.
func (c Change) IsRecord() bool {
	return !c.Delegation && (c.Action == Create || c.Action == Update || c.Action == Delete)
}

func (c Change) key() rrset.Key { return rrset.Key{Name: c.Name, Type: c.Type} }

// isSetUp reports whether the change has to precede the record changes.
func (c Change) isSetUp() bool {
	return c.Action == CreateZone || c.Action == AttachNetwork || c.Action == Configure
}

// isTeardown reports whether the change removes the zone or its delegation.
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
	if p.planned == nil || p.Zone.Name == "" {
		return nil
	}
	return lists.Map(p.planned.CheckedState().In(desired.Write), func(set desired.Set) dnsprovider.RecordSet { return *set.Data })
}

// recordChanges returns a new list of those of the plan's changes that are its batch.
func (p *Plan) recordChanges() []Change { return lists.Filter(p.Changes, Change.IsRecord) }

// Listed returns the name and type of each set that a cluster's inventory lists, apart from
// external-dns's ownership records.
func Listed(set *dnsprovider.RecordSet, cluster string) ([]dnsprovider.RecordSet, error) {
	inv, err := inventory.Decode(set, cluster)
	return lists.Map(inv.Answers(), func(key rrset.Key) dnsprovider.RecordSet {
		return dnsprovider.RecordSet{Name: key.Name, Type: key.Type}
	}), err
}
