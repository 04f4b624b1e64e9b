package validate

import (
	"context"
	"strings"

	"github.com/dnsctl/dnsctl/internal/namestatus"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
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
	// Message may go on, after its first line, with lines that start "expected" and "seen".
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// StoreOnly is the Overview's.
	StoreOnly bool `json:"storeOnly,omitempty"`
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
	// Notes say where the result proves less than it seems to, and what works but is fragile.
	Notes []string
	// StoreOnly is true if there was no server to ask, so that a Live name is one that is stored.
	StoreOnly bool
	// Pending has, in a result of Served, the tasks that the plan had to leave undone.
	Pending []plan.Finding
	Err     error
}

// Status judges the way from the root as Run does, asks every authoritative server about each of a
// cluster's names, and compares the answers with the provider and the spec. It follows CNAMEs to an
// address, and verifies signatures. PTR records come after the other names. A cluster with no Provider
// is judged from DNS alone.
func Status(ctx context.Context, clusters []plan.Cluster, opts Options) []Overview {
	return newSession(opts, opts.newClient()).status(ctx, clusters)
}

func (s *session) status(ctx context.Context, clusters []plan.Cluster) []Overview {
	all := s.observeForStatus(ctx, clusters)
	views := s.overviews(ctx, all, namestatus.Options{Goal: namestatus.Resolves, TLSPort: s.opts.TLSPort})
	viewOf := map[*observed]*Overview{}
	for i, c := range all {
		viewOf[c] = &views[i]
	}
	return parallel.Map(all, func(c *observed) Overview {
		s.addPointers(ctx, c, viewOf[c])
		if c.store == nil {
			viewOf[c].offerTicket()
		}
		return *viewOf[c]
	})
}

// offerTicket adds, where the fix is to apply a known value, the way for a user who may not write to DNS.
func (o *Overview) offerTicket() {
	for i, name := range o.Names {
		if len(name.Expected) > 0 && strings.HasPrefix(name.Fix, "dnsctl apply ") {
			o.Names[i].Fix += "\nif someone else writes the zone, dnsctl render -o zone prints the lines for them"
		}
	}
}

// Served is Status for plans that were just applied. A name is Live if resolvers get what the
// provider has, be it a placeholder, and no longer get what was deleted.
func Served(ctx context.Context, plans []*plan.Plan, opts Options) []Overview {
	return newSession(opts, opts.newClient()).served(ctx, plans)
}

func (s *session) served(ctx context.Context, plans []*plan.Plan) []Overview {
	views := s.overviews(ctx, observeAfterApply(ctx, plans), namestatus.Options{Goal: namestatus.CaughtUp, IgnoreChain: s.opts.IgnoreDNS})
	for i, p := range plans {
		if p.Outcome() != plan.Done {
			views[i].Pending = p.Pending
		}
	}
	return views
}

func namesOf(cluster string, results []namestatus.Result, storeOnly bool) []Name {
	var names []Name
	for _, result := range results {
		answers := make([]Answer, len(result.Servers))
		for i, answer := range result.Servers {
			answers[i] = Answer(answer)
		}
		names = append(names, Name{
			Cluster:   cluster,
			Name:      result.Name,
			Type:      result.Type,
			State:     State(result.State),
			Expected:  result.Expected,
			Servers:   answers,
			Message:   result.Message,
			Fix:       result.Fix,
			StoreOnly: storeOnly,
		})
	}
	return names
}
