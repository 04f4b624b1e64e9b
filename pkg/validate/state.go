package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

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

// current is what the name holds: the provider's set, or else the furthest that any server has come.
func (s subject) current() *dnsprovider.RecordSet {
	if s.hasStore {
		return s.stored
	}
	var best *dnsprovider.RecordSet
	for _, a := range s.answers {
		if a.set != nil && (best == nil || sameData(a.set, s.want) || isReal(a.set) && !isReal(best)) {
			best = a.set
		}
	}
	return best
}

// serves reports whether an answer shows that the server has the current set.
func (s subject) serves(a answer, current *dnsprovider.RecordSet) bool {
	switch {
	case current == nil:
		// A wildcard may answer now, so only the deleted values count as old.
		return s.gone == nil || !sameData(a.set, s.gone)
	case current.Alias != nil && current.Type == "AAAA" && a.set == nil:
		// The load balancer has no IPv6 address.
		return a.nameExists
	case current.Alias != nil || current.Policy != "" || !s.hasStore && s.want == nil && isReal(current):
		// These answers change from one question to the next.
		return isReal(a.set) && a.set.Type == current.Type
	}
	return sameData(a.set, current)
}

func (s subject) judge(servedOnly bool) Name {
	current := s.current()
	name := Name{Cluster: s.spec.Name, Name: s.name, Type: s.recordType, Expected: []string{}, Servers: s.report()}
	if s.want != nil {
		name.Expected = append(name.Expected, s.want.Values...)
		if s.want.Alias != nil {
			name.Expected = []string{s.want.Data()}
		}
	} else if current != nil {
		name.Type = current.Type
	}

	var behind, unasked []string
	for _, a := range s.answers {
		if a.err != nil {
			unasked = append(unasked, fmt.Sprint(a.label(), " ", a.err))
		} else if !s.serves(a, current) {
			behind = append(behind, a.label()+" has "+data(a.set))
		}
	}
	nobodyAnswered := len(unasked) > 0 && len(unasked) == len(s.answers)
	switch {
	case servedOnly && current == nil && s.gone == nil:
		name.State = Live
	case !s.hasStore && nobodyAnswered:
		name.State, name.Message = Unasked, strings.Join(unasked, "; ")
	case !servedOnly && current == nil:
		name.State, name.Message, name.Fix = Missing, s.whyMissing(), s.whoWrites("creates")
	case !servedOnly && isReal(current) && s.want != nil && !sameData(current, s.want):
		name.State, name.Message = Wrong, fmt.Sprintf("holds %s %s, and the spec wants %s", current.Type, current.Data(), s.want.Data())
		name.Fix = s.whoWrites("mends")
	case len(behind) > 0:
		name.State, name.Message = Propagating, fmt.Sprintf("should be %s, but %s", data(current), strings.Join(behind, "; "))
		name.Fix = "give it time with --wait; if it lasts, see that those servers load the zone"
	case !servedOnly && !isReal(current):
		name.State, name.Message, name.Fix = Placeholder, "still holds the placeholder "+current.Data(), s.whoWrites("replaces")
	case len(unasked) > 0:
		name.State, name.Message = Unasked, strings.Join(unasked, "; ")
	case !servedOnly && s.failure != nil:
		name.State, name.Message = Unasked, "its target is not known: "+s.failure.Error()
	default:
		name.State, name.Message = Live, data(current)
	}
	return name
}

func data(set *dnsprovider.RecordSet) string {
	if set == nil {
		return "nothing"
	}
	return set.Data()
}

func (s server) label() string {
	if !s.address.IsValid() || s.name == s.address.String() {
		return s.name
	}
	return fmt.Sprintf("%s (%s)", s.name, s.address.Addr())
}

func (s subject) report() []Answer {
	answers := make([]Answer, len(s.answers))
	for i, a := range s.answers {
		answers[i] = Answer{Server: a.name, Values: []string{}}
		if a.address.IsValid() {
			answers[i].Address = a.address.String()
		}
		if a.err != nil {
			answers[i].Error = a.err.Error()
		}
		if a.set != nil {
			answers[i].Values = a.set.Values
		}
	}
	return answers
}

func (s subject) whyMissing() string {
	if s.wildcard || slices.ContainsFunc(s.answers, func(a answer) bool { return a.set != nil }) {
		return "does not exist; the answer that lookups get is a wildcard's, or an old one"
	}
	return "does not exist"
}

// whoWrites says who is to put the real record at the name, and where to look if that is overdue.
func (s subject) whoWrites(verb string) string {
	spec, role := s.spec, s.endpoint.Role
	switch {
	case s.endpoint.Balanced && spec.API.Unmanaged:
		return "the tool that manages the load balancer, such as Terraform, " + verb + " it; look at its last run"
	case s.pending != "":
		return "dnsctl apply " + verb + " it once the load balancer exists: " + s.pending
	case s.want != nil || s.endpoint.LoadBalancer != "":
		return "dnsctl apply " + verb + " it; dnsctl plan shows how"
	case spec.NameOnly:
		return "dnsctl apply " + verb + " it if the spec gives a target or a load balancer; otherwise, in a kops cluster, " + controllerAdvice("dns-controller", verb)
	case spec.Kops != nil && role != cluster.Listed && spec.Kops.Publisher == "none":
		return "nothing in the cluster " + verb + " it, as externalDns.provider is none; give it a target and run dnsctl apply"
	case spec.Kops != nil && role != cluster.Listed:
		return controllerAdvice(spec.Kops.Publisher, verb)
	case role == cluster.Listed:
		return "the tool that owns the name " + verb + " it; or give it a target in spec.records and run dnsctl apply"
	}
	return "dnsctl apply " + verb + " it once it has a target: set spec.api.target, or give --api-target"
}

func controllerAdvice(controller, verb string) string {
	return controller + " " + verb + " it once the control plane is up; look at\n" +
		"  kubectl -n kube-system logs deployment/" + controller + "\n" +
		"or, while the API cannot be reached, on a control-plane node at\n" +
		"  journalctl -u kops-configuration -u kubelet, and /var/log/containers/" + controller + "-*"
}
