package namestatus

import (
	"context"
	"net/netip"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// This file follows the referrals of a private zone's own servers, to which no walk from the root leads.

// followsReferrals needs the zone's name, without which a lame server's referral upwards would pass for a delegation.
func (s ServerSet) followsReferrals() bool { return s.private && s.redundant && s.zone != "" }

// descent puts one question to every server that a resolver could meet with it.
type descent struct {
	ServerSet
	name, recordType string
	ends             memo.Map[serverOf, []answer]
}

type serverOf struct {
	address netip.AddrPort
	zone    string
}

// askDown returns what each server says at which a path from the zone's own servers ends.
func (s ServerSet) askDown(ctx context.Context, name, recordType string) []answer {
	return (&descent{ServerSet: s, name: name, recordType: recordType}).askAll(ctx, s.servers, s.zone)
}

func (d *descent) askAll(ctx context.Context, servers []dnscheck.Server, zone string) []answer {
	branches := parallel.Map(servers, func(server dnscheck.Server) []answer { return d.askBranch(ctx, server, zone) })
	isAnswered := slices.ContainsFunc(branches, hasUsable)
	var all []answer
	for i, branch := range branches {
		// A resolver moves on from a server that fails, but believes one that refers it to servers that all fail.
		if isAnswered && !hasUsable(branch) && branch[0].Label() != servers[i].Label() {
			branch = []answer{{Server: servers[i], leadsToNoServer: true}}
		}
		all = append(all, branch...)
	}
	return lists.Map(lists.GroupBy(all, answer.Label), func(same []answer) answer { return same[0] })
}

func hasUsable(answers []answer) bool {
	return slices.ContainsFunc(answers, func(a answer) bool { return !a.hasFailed() })
}

// askBranch always ends, since each cut lies below the one before.
func (d *descent) askBranch(ctx context.Context, server dnscheck.Server, zone string) []answer {
	said := d.askOne(ctx, server, d.name, d.recordType)
	if !said.refersOn() {
		return []answer{said}
	}
	ends, _ := d.ends.Get(serverOf{server.Address, zone}, func() ([]answer, error) {
		subzone := d.subzoneIn(said, zone)
		if subzone == nil {
			return []answer{said}, nil
		}
		return d.askAll(ctx, d.client.PrivateServers(ctx, *subzone), subzone.Name), nil
	})
	return ends
}

// subzoneIn returns the zone below this one to which a referral leads, or nil.
func (d *descent) subzoneIn(referral answer, zone string) *dnscheck.Zone {
	for _, cut := range dnsname.PathBelow(d.name, zone) {
		hosts, _ := dnswalk.HostsOf(cut, referral.reply.Ns, referral.reply.Extra, zone) // Too many are as good as none.
		if len(hosts) == 0 {
			continue
		}
		glue := map[string][]netip.Addr{}
		for _, host := range hosts {
			glue[host.Name] = host.Glue
		}
		return &dnscheck.Zone{Name: cut, Servers: dnswalk.Names(hosts), Addresses: glue}
	}
	return nil
}
