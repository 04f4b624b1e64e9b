package validate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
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
	return newRound(opts).overviews(ctx, plans)
}

// Served is Status for plans that were just applied. It asks only whether the servers have caught
// up with the provider, deletions included, so each name is Live, Propagating or Unasked.
func Served(ctx context.Context, plans []*plan.Plan, opts Options) []Overview {
	r := newRound(opts)
	r.servedOnly = true
	return r.overviews(ctx, plans)
}

// inquiry is one cluster's subjects.
type inquiry struct {
	*plan.Plan
	subjects []subject
	err      error
}

// overviews lists every cluster's names first, so that each zone's store is read once.
func (r *round) overviews(ctx context.Context, plans []*plan.Plan) []Overview {
	inquiries := make([]inquiry, len(plans))
	toRead := map[zoneKey][]string{}
	for i, p := range plans {
		if inquiries[i].Plan = p; p.Provider != nil && p.Spec.Unpublished == "" {
			inquiries[i].subjects, inquiries[i].err = r.subjectsInStore(ctx, p)
		}
		for _, s := range inquiries[i].subjects {
			toRead[keyOf(p)] = append(toRead[keyOf(p)], s.sources()...)
		}
	}
	return inParallel(inquiries, func(q inquiry) Overview {
		view := Overview{Cluster: q.Cluster, Zone: q.Zone, Err: q.err}
		if q.Spec.Unpublished != "" || q.err != nil {
			return view
		}
		var servers panel
		if q.Provider == nil {
			q.subjects, servers, view.Err = r.gatherFromDNS(ctx, q.Plan)
		} else if view.Err = r.readStore(ctx, q, toRead[keyOf(q.Plan)]); view.Err == nil {
			servers, view.Err = r.panels.Get(keyOf(q.Plan), func() (panel, error) { return r.providersPanel(ctx, q.Plan) })
		}
		if view.Err == nil {
			view.Names, view.Notes = r.judgeAll(ctx, q, servers), servers.notes
		}
		return view
	})
}

func (r *round) judgeAll(ctx context.Context, q inquiry, servers panel) []Name {
	names := withoutAlternatives(inParallel(q.subjects, func(s subject) Name {
		if s.answers = servers.ask(ctx, s); q.Provider == nil {
			s.discountWildcard(ctx, servers)
		}
		return s.judge(r.servedOnly)
	}), q.subjects)
	for i, name := range names {
		if why := whyUnreachable(q.Plan, name.Name, servers); why != "" && !r.servedOnly && (name.State == Live || name.State == Unasked) {
			names[i].State, names[i].Message, names[i].Fix = Missing, "does not resolve: "+why, "dnsctl validate prints the fix"
		}
	}
	return names
}

// whyUnreachable says what keeps resolvers from a record that is there, or returns "".
func whyUnreachable(p *plan.Plan, name string, servers panel) string {
	for _, conflict := range p.Conflicts {
		if conflict.Reason == plan.Hidden && (conflict.Type == "NS" || conflict.Type == "DNAME") && dnsname.Within(name, conflict.Name) {
			return fmt.Sprintf("the %s set at %s hides it", conflict.Type, conflict.Name)
		}
	}
	for _, change := range p.Changes {
		if change.Action == plan.AttachNetwork {
			return "the zone is not attached to " + change.Network.String()
		}
	}
	return servers.unreachable
}

func (r *round) subjectsInStore(ctx context.Context, p *plan.Plan) ([]subject, error) {
	switch {
	case p.Err != nil && (p.Zone.ID == "" || isSpecError(p)):
		return nil, p.Err
	case p.Zone.ID == "":
		return nil, errors.New("its zone does not exist yet; dnsctl precreate or apply creates it")
	}
	var inventory *dnsprovider.RecordSet
	if p.Spec.NameOnly {
		sets, err := p.Provider.Get(ctx, p.Zone, []string{model.InventoryName(p.Spec.Name)})
		if err != nil {
			return nil, err
		}
		inventory = find(sets, "TXT")
	}
	subjects, err := subjectsOf(p, inventory)
	if r.servedOnly {
		subjects = addChanges(subjects, p)
	}
	return subjects, err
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
