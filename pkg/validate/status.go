package validate

import (
	"context"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// State is how far a name has come.
type State string

// The states.
const (
	Missing     State = "missing"
	Placeholder State = "placeholder"
	Wrong       State = "wrong"
	// Propagating is a set that the provider holds and that some server does not serve yet.
	Propagating State = "propagating"
	Live        State = "live"
	Unasked     State = "unknown"
)

// Name is the state of one name and type.
type Name struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
	Type    string `json:"type"`
	State   State  `json:"state"`
	// Expected is empty where any real address will do.
	Expected []string `json:"expected"`
	Servers  []Answer `json:"servers"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
}

// Answer is what one server says of a name.
type Answer struct {
	Server  string   `json:"server"`
	Address string   `json:"address"`
	Values  []string `json:"values"`
	Error   string   `json:"error,omitempty"`
}

// Overview is the names of one cluster in one zone.
type Overview struct {
	Cluster plan.Cluster
	// Zone has no Name if no provider was asked.
	Zone  dnsprovider.Zone
	Names []Name
	// Notes say where the result proves less than it seems to.
	Notes []string
	Err   error
}

// Status asks every authoritative server about each of a cluster's names, and compares the answers
// with the provider and the spec. A cluster with no Provider is judged from DNS alone.
func Status(ctx context.Context, clusters []plan.Cluster, opts Options) []Overview {
	var provided []plan.Cluster
	for _, c := range clusters {
		if c.Provider != nil {
			// A name that another tool writes still has a right answer.
			c.Spec.API.Unmanaged = false
			provided = append(provided, c)
		}
	}
	made := plan.Make(ctx, provided, plan.Options{Goal: plan.Converge})
	plans := make([]*plan.Plan, len(clusters))
	for i, c := range clusters {
		if plans[i] = (&plan.Plan{}); c.Provider != nil {
			plans[i], made = made[0], made[1:]
		}
		plans[i].Cluster = c
	}
	r := newRound(opts)
	return inParallel(plans, func(p *plan.Plan) Overview { return r.overview(ctx, p, false) })
}

// Served is Status for plans that were just applied. It asks only whether the servers have caught
// up with the provider, deletions included, so each name is Live, Propagating or Unasked.
func Served(ctx context.Context, plans []*plan.Plan, opts Options) []Overview {
	r := newRound(opts)
	return inParallel(plans, func(p *plan.Plan) Overview { return r.overview(ctx, p, true) })
}

func (r *round) overview(ctx context.Context, p *plan.Plan, servedOnly bool) Overview {
	view := Overview{Cluster: p.Cluster, Zone: p.Zone}
	if p.Spec.Unpublished != "" {
		return view
	}
	var subjects []subject
	var servers panel
	if p.Provider == nil {
		subjects, servers, view.Err = r.gatherFromDNS(ctx, p)
	} else {
		subjects, servers, view.Err = r.gatherFromStore(ctx, p, servedOnly)
	}
	if view.Err != nil {
		return view
	}
	view.Notes = servers.notes
	view.Names = inParallel(subjects, func(s subject) Name {
		if s.answers = servers.ask(ctx, s); p.Provider == nil {
			s.discountWildcard(ctx, servers)
		}
		return s.judge(servedOnly)
	})
	view.Names = withoutAlternatives(view.Names, subjects)
	return view
}

func (r *round) gatherFromStore(ctx context.Context, p *plan.Plan, withChanges bool) ([]subject, panel, error) {
	switch {
	case p.Err != nil && (p.Zone.ID == "" || isSpecError(p)):
		return nil, panel{}, p.Err
	case p.Zone.ID == "":
		return nil, panel{}, fmt.Errorf("the zone %s does not exist yet; dnsctl precreate or apply creates it", p.Zone.Name)
	}
	var inventory *dnsprovider.RecordSet
	if p.Spec.NameOnly {
		sets, err := p.Provider.Get(ctx, p.Zone, []string{model.InventoryName(p.Spec.Name)})
		if err != nil {
			return nil, panel{}, err
		}
		inventory = find(sets, "TXT")
	}
	subjects, err := subjectsOf(p, inventory)
	if err != nil {
		return nil, panel{}, err
	}
	if withChanges {
		subjects = addChanges(subjects, p)
	}
	if subjects, err = readStore(ctx, p, subjects); err != nil {
		return nil, panel{}, err
	}
	servers, err := r.panels.Get(keyOf(p), func() (panel, error) { return r.providersPanel(ctx, p) })
	return subjects, servers, err
}

func (r *round) gatherFromDNS(ctx context.Context, p *plan.Plan) ([]subject, panel, error) {
	name := model.InventoryName(p.Spec.Name)
	servers := r.delegatedPanel(ctx, name)
	var inventory *dnsprovider.RecordSet
	if p.Spec.NameOnly {
		for _, got := range servers.ask(ctx, subject{name: name, recordType: "TXT"}) {
			// A wildcard's TXT is no inventory.
			if got.set != nil && slices.ContainsFunc(got.set.Values, isInventoryHeader) {
				inventory = got.set
			}
		}
	}
	subjects, err := subjectsOf(p, inventory)
	return subjects, servers, err
}

// withoutAlternatives drops the rows of what a cluster need not have: the other family of a name
// that has one, and a default name that is not in use.
func withoutAlternatives(names []Name, subjects []subject) []Name {
	exists := map[string]bool{}
	for i, name := range names {
		exists[name.Name] = exists[name.Name] || name.State != Missing && subjects[i].isAddress()
	}
	var kept []Name
	seen := map[[2]string]bool{}
	for i, name := range names {
		s, key := subjects[i], [2]string{name.Name, name.Type}
		needless := name.State == Missing && s.isAddress() && s.want == nil && exists[name.Name] ||
			s.optional && (name.State == Missing || name.State == Unasked)
		if !needless && !seen[key] {
			kept, seen[key] = append(kept, name), true
		}
	}
	return kept
}
