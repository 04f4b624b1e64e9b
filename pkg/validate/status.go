package validate

import (
	"context"

	"github.com/dnsctl/dnsctl/internal/namestatus"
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
	return newSession(opts).overviews(ctx, observeForStatus(ctx, clusters), namestatus.Resolves)
}

// Served is Status for plans that were just applied. It asks only whether the servers have caught
// up with the provider, deletions included, so each name is Live, Propagating or Unasked.
func Served(ctx context.Context, plans []*plan.Plan, opts Options) []Overview {
	return newSession(opts).overviews(ctx, observeAfterApply(ctx, plans), namestatus.CaughtUp)
}

func namesOf(cluster string, results []namestatus.Result) []Name {
	var names []Name
	for _, result := range results {
		answers := make([]Answer, len(result.Servers))
		for i, answer := range result.Servers {
			answers[i] = Answer(answer)
		}
		names = append(names, Name{
			Cluster:  cluster,
			Name:     result.Name,
			Type:     result.Type,
			State:    State(result.State),
			Expected: result.Expected,
			Servers:  answers,
			Message:  result.Message,
			Fix:      result.Fix,
		})
	}
	return names
}
