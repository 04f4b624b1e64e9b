// Package namestatus asks a zone's servers about a cluster's names, and judges how far each has come.
//
// It is given, for each name, what is wanted, what is stored and who writes it, and talks only to
// DNS servers. The judgement is a pure function of that and of the servers' answers.
package namestatus

import (
	"context"

	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// Query is a name and type to report on, and all that is known of it before DNS is asked.
type Query struct {
	Cluster, Name, Type string
	// Optional marks a guess, which is not reported if it is not there.
	Optional bool
	// Want is nil where the spec gives no target, or where its lookup failed or is pending.
	Want *dnsprovider.RecordSet
	// TargetErr says why the lookup of the target failed.
	TargetErr error
	Writer    Writer
	// HasStore is true if a provider was read. Stored is then the set that it answers from, or nil.
	HasStore bool
	Stored   *dnsprovider.RecordSet
	// Deleted is the set that a write has just taken away or replaced.
	Deleted *dnsprovider.RecordSet
	// Unreachable, if not empty, says what in the store keeps resolvers from the name.
	Unreachable string
}

func (q Query) isAddressOrCNAME() bool { return rdata.IsAddressOrCNAME(q.Type) }

// Pick returns, of the sets at one name, that of the query's type or, for an address, the one that
// stands in its place.
func (q Query) Pick(sets []dnsprovider.RecordSet) *dnsprovider.RecordSet {
	exact := lists.Find(sets, func(set dnsprovider.RecordSet) bool { return set.Type == q.Type })
	if exact != nil || !q.isAddressOrCNAME() || q.Deleted != nil {
		return exact
	}
	return lists.Find(sets, func(set dnsprovider.RecordSet) bool {
		otherFamily := q.Want != nil && q.Type != "CNAME" && set.Type != "CNAME" && !precreate.IsPlaceholder(&set)
		return rdata.IsAddressOrCNAME(set.Type) && !otherFamily
	})
}

// Goal is what a name must have reached to count as Live.
type Goal int

// The goals.
const (
	// Resolves asks that resolvers get the wanted answer.
	Resolves Goal = iota
	// CaughtUp asks only that the servers have what is stored, deletions included.
	CaughtUp
)

// State is how far a name has come.
type State string

// The states, spelled as pkg/validate exports and explains them.
const (
	Missing     State = "missing"
	Placeholder State = "placeholder"
	Wrong       State = "wrong"
	Propagating State = "propagating"
	Live        State = "live"
	Unasked     State = "unknown"
)

// Result is the state of one name and type.
type Result struct {
	Name, Type string
	State      State
	// Expected is empty where any real address will do.
	Expected     []string
	Servers      []Answer
	Message, Fix string
}

// Answer is what one server says of a name, in words.
type Answer struct {
	Server, Address string
	Values          []string
	Error           string
}

// Check asks every server about each of one cluster's names, and returns the states worth reporting.
func (s ServerSet) Check(ctx context.Context, queries []Query, goal Goal) []Result {
	seen := parallel.Map(queries, func(q Query) evidence {
		found := evidence{Query: q, answers: s.ask(ctx, q)}
		if !q.HasStore {
			s.discountWildcard(ctx, &found)
		}
		return found
	})
	return judgeAll(seen, goal, s.unreachable)
}
