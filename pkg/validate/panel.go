package validate

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// panel is the servers that are asked about a zone's names. With none, the store speaks for them.
type panel struct {
	walker  *dnswalk.Walker
	servers []server
	// recursive servers need claim no authority, and remember what they are asked.
	recursive bool
	notes     []string
	// unreachable, if not empty, says why resolvers do not get these servers' answers.
	unreachable string
}

type server struct {
	name    string
	address netip.AddrPort
	// err says why it has no address.
	err error
}

// answer is one server's reply. set is nil if the name has nothing of that type.
type answer struct {
	server
	set        *dnsprovider.RecordSet
	nameExists bool
}

func (r *round) givenPanel(zone string, recursive bool) panel {
	given := panel{walker: r.walker(zone), recursive: recursive}
	for _, address := range r.NameServers {
		given.servers = append(given.servers, server{name: address.String(), address: address})
	}
	return given
}

func (r *round) resolverPanel(zone, why string) panel {
	address, err := r.resolverAddress()
	return panel{
		walker: r.walker(zone), recursive: true, servers: []server{{"the resolver", address, err}},
		notes: []string{"only the resolver was asked, as " + why + "; it may answer from its cache"},
	}
}

// providersPanel is the servers that the provider gave the zone, delegated or not.
func (r *round) providersPanel(ctx context.Context, p *plan.Plan) (panel, error) {
	switch {
	case len(r.NameServers) > 0:
		return r.givenPanel(p.Zone.Name, p.Zone.Private), nil
	case p.Zone.Private:
		return panel{notes: []string{"the zone is private, so this was read from the provider's store; --nameserver asks a server"}}, nil
	}
	zone, err := r.describe(ctx, p)
	if err != nil || len(zone.servers) == 0 || r.RecursiveOnly {
		if err != nil {
			return panel{}, err
		}
		return r.delegatedPanel(ctx, zone.name), nil
	}
	hosts := make([]dnswalk.Host, len(zone.servers))
	for i, name := range zone.servers {
		hosts[i].Name = name
	}
	found := r.panelOf(ctx, zone, hosts)
	if !slices.ContainsFunc(found.ask(ctx, subject{name: zone.name, recordType: "SOA"}), func(a answer) bool { return !dnswalk.Unasked(a.err) }) {
		if _, err := found.walker.Lookup(ctx, zone.name, dns.TypeSOA); errors.Is(err, dnswalk.ErrNoRoot) {
			return r.resolverPanel(zone.name, "no root server could be asked"), nil
		}
	}
	if !r.servedOnly {
		s := r.survey(ctx, zone)
		for _, check := range []Check{s.dnssec(time.Now()), s.delegation()} {
			if headline, _, _ := strings.Cut(check.Message, "\n"); check.Status == Fail {
				found.unreachable = headline
			}
		}
	}
	return found, nil
}

// delegatedPanel is the servers at which a walk to the name ends.
func (r *round) delegatedPanel(ctx context.Context, name string) panel {
	switch {
	case len(r.NameServers) > 0:
		return r.givenPanel(name, true)
	case r.RecursiveOnly:
		return r.resolverPanel(name, "--recursive-only was given")
	}
	reached, err := r.walker(name).Lookup(ctx, name, dns.TypeSOA)
	switch {
	case errors.Is(err, dnswalk.ErrNoRoot):
		return r.resolverPanel(name, "no root server could be asked")
	case err != nil:
		return panel{servers: []server{{name: "the way to " + name, err: fmt.Errorf("is broken: %w", err)}}}
	}
	return r.panelOf(ctx, providedZone{name: name}, reached.Hosts)
}

func (r *round) panelOf(ctx context.Context, zone providedZone, hosts []dnswalk.Host) panel {
	found := panel{walker: r.walker(zone.name)}
	found.servers = slices.Concat(inParallel(hosts[:min(len(hosts), maxProbes)], func(host dnswalk.Host) (servers []server) {
		addresses := host.Glue
		if len(addresses) == 0 {
			resolution := zone.addressesOf(ctx, found.walker, host.Name)
			if addresses = resolution.Addresses; resolution.Err != nil {
				return []server{{name: host.Name, err: fmt.Errorf("does not resolve: %w", resolution.Err)}}
			}
		}
		for _, addr := range addresses {
			servers = append(servers, server{name: host.Name, address: found.walker.At(addr)})
		}
		return servers
	})...)
	return found
}

func (p panel) ask(ctx context.Context, s subject) []answer {
	// A resolver would remember that the name is missing, long after it is made.
	if p.recursive && s.hasStore && s.stored == nil {
		return nil
	}
	recordType := s.recordType
	if s.stored != nil {
		recordType = s.stored.Type
	}
	answers := inParallel(p.servers, func(asked server) answer {
		if asked.err != nil {
			return answer{server: asked}
		}
		got := ask(ctx, p.walker, dnswalk.Question{Server: asked.address, Name: s.name, Type: dns.StringToType[recordType], Recursive: p.recursive})[0]
		if asked.err = got.failure(); got.err == nil && got.Authoritative && len(dnswalk.Records[*dns.CNAME](got.Answer, s.name)) > 0 {
			// The code is about the end of the chain, which is not this server's business.
			asked.err = nil
		}
		if asked.err == nil && !got.Authoritative && (!p.recursive || !got.RecursionAvailable) {
			asked.err = errors.New("answers without authority")
		}
		if asked.err != nil {
			return answer{server: asked}
		}
		return answer{asked, setIn(got.Answer, s.name, recordType), got.Rcode == dns.RcodeSuccess}
	})
	// This machine may have no IPv6, which says nothing of a server that also has IPv4.
	return slices.DeleteFunc(slices.Clone(answers), func(a answer) bool {
		return a.address.Addr().Is6() && dnswalk.Unasked(a.err) && slices.ContainsFunc(answers, func(other answer) bool {
			return other.err == nil && (other.name == a.name || errors.Is(a.err, dnswalk.ErrNoRoute))
		})
	})
}

// setIn returns the name's CNAME, or else its set of this type.
func setIn(section []dns.RR, name, recordType string) *dnsprovider.RecordSet {
	for _, recordType := range []string{"CNAME", recordType} {
		var values []string
		for _, rr := range dnswalk.Records[dns.RR](section, name) {
			if rr.Header().Rrtype == dns.StringToType[recordType] {
				values = append(values, rdata.Value(rr))
			}
		}
		if len(values) > 0 {
			return &dnsprovider.RecordSet{Name: name, Type: recordType, Values: sortedSet(values)}
		}
	}
	return nil
}

// discountWildcard forgets answers that any name beside the cluster's would get too. With a store
// there is no need, since it says which names exist.
func (s *subject) discountWildcard(ctx context.Context, servers panel) {
	if !slices.ContainsFunc(s.answers, func(a answer) bool { return a.set != nil }) || !dnsname.Within(s.name, s.spec.Name) {
		return
	}
	// Such a wildcard answers below the cluster's name only while nothing exists there.
	below := servers.ask(ctx, subject{name: probeLabel + s.spec.Name, recordType: s.recordType})
	beside := servers.ask(ctx, subject{name: probeLabel + dnsname.Parent(s.spec.Name), recordType: s.recordType})
	for i, a := range s.answers {
		same := func(other answer) bool { return other.address == a.address && sameData(other.set, a.set) }
		if a.set != nil && slices.ContainsFunc(below, same) && slices.ContainsFunc(beside, same) {
			s.answers[i].set, s.wildcard = nil, true
		}
	}
}
