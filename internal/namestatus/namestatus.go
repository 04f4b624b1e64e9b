// Package namestatus asks a zone's servers about a cluster's names, and judges how far each has come.
//
// It is given, for each name, what is wanted, what is stored and who writes it, and talks only to
// DNS servers. The judgement is a pure function of that and of the servers' answers.
package namestatus

import (
	"context"
	"fmt"

	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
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
	// IsStray marks the other family of a name to which the spec gives a target.
	IsStray bool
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
	// StoredAt returns the sets that answer for another name, and whether the store decides that.
	StoredAt func(name string) (sets []dnsprovider.RecordSet, isHere bool)
	// Unreachable, if not nil, says what in the store keeps resolvers from the name.
	Unreachable *dnscheck.Check
	// IsAPI marks a name of the API server.
	IsAPI bool
	// LeadsToPointer marks a CNAME on the way to a PTR set (RFC 2317), which needs no address.
	LeadsToPointer bool
}

func (q Query) isAddressOrCNAME() bool { return rdata.IsAddressOrCNAME(q.Type) }

// IsMetBy reports whether a set gives the answer that the spec wants.
func (q Query) IsMetBy(set *dnsprovider.RecordSet) bool {
	return q.Want != nil && sameData(set, q.Want)
}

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
	// CaughtUp asks that they get what is stored, be it a placeholder, and not what was deleted.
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
	Expected []string
	Servers  []Answer
	// Message may go on, after its first line, with lines that start "expected" and "seen".
	Message, Fix string
	// Warnings say what is fragile about a name, or could not be checked.
	Warnings []string
}

// Answer is what one server says of a name, in words.
type Answer struct {
	Server, Address string
	Values          []string
	Error           string
}

// Options apply to all the names of a run.
type Options struct {
	Goal Goal
	// Planned has the names that the run's clusters want. No resolver is asked about those.
	Planned map[string]bool
	// IgnoreChain makes a warning of what is wrong with the way from the root.
	IgnoreChain bool
	// TLSPort, if not 0, is where the API names' addresses are asked for their certificates.
	TLSPort uint16
}

// Check asks every server about each of one cluster's names, and returns the states worth reporting.
func (s ServerSet) Check(ctx context.Context, queries []Query, opts Options) []Result {
	results, isUnmet := s.checkAtAGlance(ctx, queries, opts)
	if !isUnmet {
		results = judgeAll(s.gatherAll(ctx, queries, opts), opts)
	}
	for i, result := range results {
		if result.Fix != "" && s.undelegated != "" {
			const fix = "delegate %s first, as dnsctl validate shows; or, if the records belong in %s:\n%s"
			results[i].Fix = fmt.Sprintf(fix, s.undelegated, s.zone, result.Fix)
		}
	}
	return results
}

func (s ServerSet) gatherAll(ctx context.Context, queries []Query, opts Options) []evidence {
	return parallel.Map(queries, func(q Query) evidence { return s.gather(ctx, q, opts) })
}
