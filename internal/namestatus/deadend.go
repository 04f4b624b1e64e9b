package namestatus

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// This file judges a CNAME or an alias by where it leads.

// targetToFollow returns the name that has to have an address for this one to have one, or "". An
// alias's answers show that by themselves, unless they are empty or no server was asked.
func (e evidence) targetToFollow(current *dnsprovider.RecordSet) string {
	if current.Type == "CNAME" && current.Alias == nil && e.needsAddress() {
		return rrset.Target(current)
	}
	if current.Alias == nil || !rdata.IsAddressOrCNAME(current.Type) {
		return ""
	}
	isEmpty := current.Type == "A" && slices.ContainsFunc(e.answers, answer.isEmpty)
	if isEmpty || len(e.answers) == 0 {
		return current.Alias.Host()
	}
	return ""
}

// withOtherTargets adds where the CNAMEs of other servers lead.
func (e evidence) withOtherTargets(name string) []string {
	names := []string{name}
	for _, a := range e.answers {
		if a.hasSet() && a.set.Type == "CNAME" && !e.HasStore {
			names = append(names, rrset.Target(a.set))
		}
	}
	return lists.SortedSet(names)
}

// endsAtPlaceholder reports whether the name leads to one that is only held open.
func (e evidence) endsAtPlaceholder() bool {
	return slices.ContainsFunc(e.target.addresses, func(addr netip.Addr) bool {
		return addr.String() == precreate.Value(rdata.AddressType(addr))
	})
}

// needsAddress is false for a name such as _acme-challenge, whose CNAME leads to a text (RFC 8552).
func (e evidence) needsAddress() bool {
	return e.isAddressOrCNAME() && !e.LeadsToPointer && !strings.HasPrefix(e.Name, "_") && !strings.Contains(e.Name, "._")
}

// leadsNowhere takes the cloud's word that the load balancer is gone only where DNS could not be asked.
func (e evidence) leadsNowhere(current *dnsprovider.RecordSet) bool {
	isAlias := current != nil && current.Alias != nil
	return e.target.problem != nil || isAlias && e.target.doubt != "" && e.Writer.Kind == PendingApply
}

func (e evidence) describeDeadEnd(current *dnsprovider.RecordSet) (state State, message, fix string) {
	why := e.Writer.Detail
	if problem := e.target.problem; problem != nil {
		why, fix = problem.Message, problem.Fix
	}
	if current.Alias == nil {
		message = fmt.Sprintf("is a CNAME to %s, which does not resolve: %s", cmp.Or(e.target.via, rrset.Target(current)), why)
		return Wrong, message, cmp.Or(fix, "mend the target in the spec and run dnsctl apply, or give the target an address")
	}
	message = fmt.Sprintf("is an alias to %s, which is gone or has no address yet: %s", current.Alias.Host(), why)
	if e.Writer.Kind == Apply {
		return Wrong, message, "if the load balancer is new, give it time with --wait; otherwise mend the target and run dnsctl apply"
	}
	return Wrong, message, e.Writer.advice("mends")
}
