package dnswalk

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// This file is for a zone that has the names of all the servers of an NS set. A single server of it can leave resolvers
// with no address at all, so a glance looks for those that differ from the stand-in.

// NoteNameServers takes the hosts of an NS set before they are looked up.
func (w *Walker) NoteNameServers(hosts []string) {
	if len(hosts) == 0 {
		return
	}
	for _, domain := range dnsname.PathBelow(dnsname.CommonAncestor(hosts), "") {
		w.holdsAllNames.Store(domain, true)
	}
}

// looksForDissenters reports whether the walk has come to such a zone.
func (t *tracer) looksForDissenters(level string) bool {
	_, holdsAllNames := t.holdsAllNames.Load(level)
	return t.forHost && holdsAllNames && !isTopLevel(level)
}

// visitDissenters puts one question to each server, and visits one for each answer that is not the stand-in's.
func (t *tracer) visitDissenters(ctx context.Context, standIn Step, hosts []Host) {
	var servers []Step
	for _, host := range hosts {
		for _, addr := range host.Glue {
			servers = append(servers, Step{Level: standIn.Level, Host: host.Name, Addr: addr})
		}
	}
	sample := t.sampleFor(standIn)
	answers := parallel.Map(servers, func(server Step) string {
		// The time-out of a silent server is left to the look in full.
		t.network.noteSample(t.At(server.Addr))
		return UnlessLate(t.Walker, func() string { return t.askSample(ctx, server, sample) })
	})

	isHeard := map[string]bool{noAnswer: true, t.askSample(ctx, standIn, sample): true}
	for i, server := range servers {
		if !isHeard[answers[i]] {
			isHeard[answers[i]] = true
			t.TakeForAll(server.Addr, server.Level)
			t.once(visit{server.Level, server.Host, server.Addr}, func() { t.visitAt(ctx, server) })
		}
	}
}

// sampleFor returns the question about one host's address that the walks to all the zone's hosts share.
func (t *tracer) sampleFor(standIn Step) Question {
	sample, _ := t.samples.Get(standIn.Level, func() (Question, error) {
		if len(standIn.addresses) > 0 && !slices.ContainsFunc(standIn.addresses, netip.Addr.Is4) {
			return Question{Name: t.name, Type: dns.TypeAAAA}, nil
		}
		return Question{Name: t.name, Type: dns.TypeA}, nil
	})
	return sample
}

// noAnswer is that of a server which fails or is late. A resolver goes on from it to the stand-in.
const noAnswer = ""

// askSample returns the answer as text. It leaves out signatures, which differ where servers sign as they answer.
func (t *tracer) askSample(ctx context.Context, server Step, sample Question) string {
	said, err := t.ask(ctx, server.Addr, server.Level, sample.Name, sample.Type)
	if err != nil {
		return noAnswer
	}
	records := lists.Filter(said.reply.Answer, func(rr dns.RR) bool { return rr.Header().Rrtype != dns.TypeRRSIG })
	return fmt.Sprintln(said.reply.Rcode, said.cut, lists.SortedSet(lists.Map(records, dns.RR.String)))
}
