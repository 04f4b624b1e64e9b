package namestatus

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// evidence is a query and all that was learnt about it.
type evidence struct {
	Query
	answers []answer
	// redundant is the ServerSet's.
	redundant bool
	// hasVersions is set if the servers hold several versions of the zone. Answers that differ are then no load balancing.
	hasVersions bool
	// serversWereReported is set if the ServerSet's notes already tell of servers that fail.
	serversWereReported bool
	warnings            []string
	// wildcard is set when the answers came from a wildcard above the cluster's name.
	wildcard bool
	// obstacle is what is wrong with the way from the root, and rejection with the answers' signatures.
	obstacle, rejection *dnscheck.Check
	target              target
	wantsCertificate    bool
	certificates        []presented
}

func (e evidence) judge(goal Goal) Result {
	current := e.current()
	result := Result{Name: e.Name, Type: e.Type, Expected: e.expected(), Servers: e.describeAnswers()}
	if e.Want == nil && current != nil {
		result.Type = current.Type
	}
	result.State, result.Message, result.Fix = e.state(current, goal)
	if result.State != Live || current == nil {
		return result
	}
	result.Warnings = slices.Clone(e.warnings)
	if e.IsStray && result.Type == e.Type {
		result.Warnings = append(result.Warnings,
			fmt.Sprintf("%s also has %s, which the spec does not give", e.Name, rrset.Describe(current)))
	}
	if e.target.doubt != "" {
		result.Warnings = append(result.Warnings, e.Name+" may not resolve: "+e.target.doubt)
	}
	if e.redundant && !e.serversWereReported {
		for _, a := range lists.Filter(e.answers, answer.hasFailed) {
			result.Warnings = append(result.Warnings, fmt.Sprint(a.Label(), " ", a.Err, ", so lookups may be slow"))
		}
	}
	if e.wantsCertificate {
		return judgeCertificates(result, e.certificates)
	}
	return result
}

func (a answer) hasFailed() bool { return a.Err != nil }

func (e evidence) isUnanswered() bool {
	return len(e.answers) > 0 && len(lists.Filter(e.answers, answer.hasFailed)) == len(e.answers)
}

// isRefusedByAll reports whether each of the zone's own servers has shown that it gives no answer.
func (e evidence) isRefusedByAll() bool {
	return e.redundant && e.isUnanswered() && !slices.ContainsFunc(e.answers, func(a answer) bool { return dnswalk.Unasked(a.Err) })
}

const lagFix = "give it time; if it lasts, see that those servers load the zone"

// state gives the first thing that stands between the name and the goal.
func (e evidence) state(current *dnsprovider.RecordSet, goal Goal) (state State, message, fix string) {
	var behind, failures []string
	for _, a := range e.answers {
		if a.hasFailed() {
			failures = append(failures, fmt.Sprint(a.Label(), " ", a.Err))
		} else if !e.serves(a, current) {
			behind = append(behind, a.Label()+" has "+data(a.set))
		}
	}
	failed := strings.Join(failures, "; ")
	mustResolve := goal == Resolves

	switch {
	case goal == CaughtUp && current == nil && e.Deleted == nil:
		return Live, "", ""
	case !e.HasStore && len(e.answers) == 0:
		return Unasked, "no server of its zone is known", ""
	case !e.HasStore && e.isUnanswered() && !e.isRefusedByAll():
		return Unasked, failed, ""
	case mustResolve && current == nil && (e.HasStore || !e.isUnanswered()):
		return Missing, e.whyMissing(), e.Writer.advice("creates")
	case mustResolve && isReal(current) && e.Want != nil && !sameData(current, e.Want):
		return Wrong, fmt.Sprintf("holds %s, and the spec wants %s", rrset.Describe(current), e.Want.Data()), e.Writer.advice("mends")
	case e.leadsNowhere(current):
		return e.describeDeadEnd(current)
	case len(behind) > 0:
		message = fmt.Sprintf("should be %s, but %s", data(current), strings.Join(behind, "; "))
		return Propagating, message, lagFix
	case mustResolve && current != nil && !isReal(current):
		return Placeholder, "still holds the placeholder " + current.Data(), e.Writer.advice("replaces")
	case mustResolve && e.endsAtPlaceholder():
		return Placeholder, "leads through " + rrset.Target(current) + " to a placeholder", "give that name its real address"
	case e.isRefusedByAll() && (current != nil || !e.HasStore):
		return Missing, "no server of the zone answers for it: " + failed, "have them load the zone, and answer over UDP and TCP"
	case e.isUnanswered(), len(failures) > 0 && !e.redundant:
		return Unasked, failed, ""
	case e.target.unknownFix != "":
		return Unasked, "is not known to resolve: " + e.target.doubt, e.target.unknownFix
	case mustResolve && e.TargetErr != nil:
		return Unasked, "its target is not known: " + e.TargetErr.Error(), ""
	}
	return Live, data(current), ""
}

// addresses returns all that a client of a live name may connect to.
func (e evidence) addresses(current *dnsprovider.RecordSet) []netip.Addr {
	addresses := dnswalk.Union(e.target.addresses, rrset.Addresses(current))
	for _, a := range lists.Filter(e.answers, answer.hasSet) {
		addresses = dnswalk.Union(addresses, rrset.Addresses(a.set))
	}
	return addresses
}

// current is what the name holds: the provider's set, or else the furthest that any server has come.
func (e evidence) current() *dnsprovider.RecordSet {
	if e.HasStore {
		return e.Stored
	}
	var best *dnsprovider.RecordSet
	for _, a := range e.answers {
		if a.set != nil && (best == nil || e.outranks(a.set, best)) {
			best = a.set
		}
	}
	return best
}

// outranks reports whether one server's set, and not another's, stands for the name.
func (e evidence) outranks(set, other *dnsprovider.RecordSet) bool {
	// With no spec to choose, a CNAME has to be followed, since it may lead nowhere.
	isOnlyCNAME := e.Want == nil && set.Type == "CNAME" && other.Type != "CNAME"
	return sameData(set, e.Want) || isReal(set) && !isReal(other) || isOnlyCNAME
}

// serves reports whether an answer shows that the server has the current set.
func (e evidence) serves(a answer, current *dnsprovider.RecordSet) bool {
	switch {
	case current == nil:
		// A wildcard may answer now, so only the deleted values count as old.
		return e.Deleted == nil || !sameData(a.set, e.Deleted)
	case current.Alias != nil && current.Type == "AAAA" && a.set == nil:
		// The load balancer has no IPv6 address.
		return a.nameExists
	case current.Alias != nil || current.Policy != "" || !e.HasStore && e.Want == nil && isReal(current) && !e.hasVersions:
		// These answers change from one question to the next.
		return isReal(a.set) && a.set.Type == current.Type
	}
	return sameData(a.set, current)
}

func (e evidence) expected() []string {
	switch {
	case e.Want == nil:
		return []string{}
	case e.Want.Alias != nil:
		return []string{e.Want.Data()}
	}
	return append([]string{}, e.Want.Values...)
}

func (e evidence) describeAnswers() []Answer {
	answers := make([]Answer, len(e.answers))
	for i, a := range e.answers {
		answers[i] = Answer{Server: a.Name, Values: []string{}}
		if a.Address.IsValid() {
			answers[i].Address = a.Address.String()
		}
		if a.Err != nil {
			answers[i].Error = a.Err.Error()
		}
		if a.set != nil {
			answers[i].Values = a.set.Values
		}
	}
	return answers
}

func (e evidence) whyMissing() string {
	if e.wildcard || slices.ContainsFunc(e.answers, answer.hasSet) {
		return "does not exist; the answer that lookups get is a wildcard's, or an old one"
	}
	if !e.HasStore && slices.ContainsFunc(e.answers, func(a answer) bool { return a.nameExists }) {
		return "has no " + e.Type + " record, or is an alias to a load balancer that is gone"
	}
	return "does not exist"
}

// sameData compares what two sets answer. TTLs count down in caches and are left out.
func sameData(a, b *dnsprovider.RecordSet) bool {
	switch {
	case a == nil || b == nil:
		return a == b
	case a.Alias != nil || b.Alias != nil:
		return a.Alias != nil && b.Alias != nil && a.Type == b.Type && a.Alias.Host() == b.Alias.Host()
	}
	return a.Type == b.Type && a.Policy == b.Policy && slices.Equal(a.Values, b.Values)
}

func isReal(set *dnsprovider.RecordSet) bool { return set != nil && !precreate.IsPlaceholder(set) }

func data(set *dnsprovider.RecordSet) string {
	if set == nil {
		return "nothing"
	}
	return set.Data()
}
