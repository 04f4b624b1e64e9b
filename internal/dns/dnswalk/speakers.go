package dnswalk

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

// This file is for the zones of which a glance must hear every server. Each is asked one question, and of those that
// agree, one speaks for the others from there on.

// NoteNameServers takes the hosts of an NS set before they are looked up. If one zone has all their names, a single
// server of it can leave resolvers with no address at all.
func (w *Walker) NoteNameServers(hosts []string) {
	if len(hosts) == 0 {
		return
	}
	for _, domain := range dnsname.PathBelow(dnsname.CommonAncestor(hosts), "") {
		w.holdsAllNames.Store(domain, true)
	}
}

// comparesServers reports whether the walk has come to such a zone in a glance.
func (t *tracer) comparesServers(level string) bool {
	_, holdsAllNames := t.holdsAllNames.Load(level)
	return t.isGlance && t.forHost && holdsAllNames && !isTopLevel(level)
}

// isSpokenFor asks a server of such a zone about one host, which is the same in the walks to all of them.
func (t *tracer) isSpokenFor(ctx context.Context, level string, server netip.Addr) bool {
	if !t.comparesServers(level) {
		return false
	}
	sample, _ := t.openings.Get(branch{level: level, forHost: true}, func() (Question, error) {
		return Question{Name: t.name, Type: dns.TypeA}, nil
	})
	said, err := t.ask(ctx, server, level, sample.Name, sample.Type)
	if err != nil {
		return false
	}
	// The whole replies may differ, where servers sign as they answer.
	gist := fmt.Sprintln(level, said.reply.Rcode, said.cut, Addresses(said.reply.Answer, sample.Name))
	return t.speakerOf(gist, server) != server
}

// speakerFor returns whom to ask further in place of a server whose first reply was no referral. In a glance, servers
// of a top-level domain that gave the same one are taken to have the same copy of it.
func (w *Walker) speakerFor(server netip.Addr, level string, first *dns.Msg) netip.Addr {
	if !w.isGlance || !isTopLevel(level) {
		return server
	}
	return w.speakerOf(fmt.Sprint(fingerprint(first)), server)
}

// speakerOf returns the first server that has said this.
func (w *Walker) speakerOf(said string, server netip.Addr) netip.Addr {
	speaker, _ := w.speakers.Get(said, func() (netip.Addr, error) { return server, nil })
	w.TakeForAll(speaker)
	return speaker
}
