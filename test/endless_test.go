package test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/test/harness"
)

const aliasZone = "@ SOA ns1.dns.net. hostmaster.dns.net. 1 1h 10m 1w 60\n" + devServers + "api.c1 60 CNAME lb.corp.com.\n"

func TestATargetBehindEndlessReferralsIsNotLive(t *testing.T) {
	t.Parallel()
	const hostsInEach, mostQueries = 20, 2000
	n, dir := newTree(t), t.TempDir()
	n.provided = aliasZone
	n.serve(n.provided)
	n.Zones[harness.TLD]["com"] += "corp NS down.dns.net.\n"
	flags := n.Start(t, dir)
	var queries atomic.Int32
	harness.ServeDNS(t, n.Addr(40), func(w dns.ResponseWriter, query *dns.Msg) {
		reply, serial := new(dns.Msg).SetReply(query), queries.Add(1)
		reply.Compress = true
		for i := range hostsInEach {
			header := dns.RR_Header{Name: query.Question[0].Name, Rrtype: dns.TypeNS, Class: dns.ClassINET}
			reply.Ns = append(reply.Ns, &dns.NS{Hdr: header, Ns: fmt.Sprintf("n%d-%d.corp.com.", i, serial)})
		}
		_ = w.WriteMsg(reply)
	})
	writeSpec(t, dir, "target: lb.corp.com", "")

	result := n.cli(t, dir).Exits(1, append(flags, "status", "-f", "c1.yaml")...)
	mentions(t, result.Stdout, "unknown", "a server of lb.corp.com, does not resolve", "more than dnsctl follows")
	if queries.Load() > mostQueries {
		t.Errorf("the server was asked %d times", queries.Load())
	}
	result = harness.CLI{T: t, Dir: dir}.Exits(1, append(flags, "validate", "c1.corp.com")...)
	mentions(t, result.Stdout, "more than dnsctl follows")
}

func TestAReferralThatIsTooLargeIsNotTakenForPartOfTheParent(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	referral := ""
	for i := range dnswalk.MaxServers + 1 {
		referral += fmt.Sprintf("dev NS n%d.dns.net.\n", i)
	}
	n.parent(referral)
	flags := n.Start(t, dir)
	for _, command := range []string{"validate", "status"} {
		result := harness.CLI{T: t, Dir: dir}.Exits(1, append(flags, command, "c1."+dev)...)
		mentions(t, result.Stdout, "names 65 servers for "+dev)
	}
}

func TestATargetInAZoneWithTooManyKeysIsNotLive(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.provided = aliasZone
	n.serve(n.provided)
	key, spares := harness.NewKey("corp.com"), ""
	for range 40 {
		spares += harness.NewKey("corp.com").String() + "\n"
	}
	n.Zones[21]["corp.com"] = key.Sign(n.Expand("@ NS old.dns.net.\nlb A 192.0.2.1\n"+spares), time.Now().AddDate(0, 1, 0))
	n.Zones[harness.TLD]["com"] += "corp NS old.dns.net.\n"
	n.signAboveParent(key.DS())
	writeSpec(t, dir, "target: lb.corp.com", "")
	result := n.cli(t, dir).Exits(1, append(n.Start(t, dir), "status", "-f", "c1.yaml")...)
	mentions(t, result.Stdout, "unknown", "41 keys")
}

// Unbound gets through some trees of this depth, and not through others.
func TestAZoneBehindFourNestedServersIsUnknown(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.nestServers(4)
	writeSpec(t, dir, "target: 192.0.2.10", "")
	flags := append(n.Start(t, dir), "-f", "c1.yaml", "--resolver", n.Addr(53))
	n.resolver(t)
	for _, command := range []string{"status", "validate"} {
		mentions(t, n.cli(t, dir).Exits(1, append(flags, command)...).Stdout, "over 3 name servers or aliases deep")
	}
}

// A cold Unbound looks a few of those up too.
func TestDeadNameServersBesideGlueCountIfMoreFollow(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ besideGlue, following, code int }{{8, 0, 0}, {8, 1, 3}, {1, 2, 0}, {1, 3, 3}, {2, 1, 3}, {2, 2, 3}} {
		n, dir := newTree(t), t.TempDir()
		n.Zones[harness.TLD]["com"] += absentServers("example", c.besideGlue)
		n.parent(delegation + absentServers("dev", c.following))
		writeSpec(t, dir, "target: 192.0.2.10", "")
		n.cli(t, dir).Exits(c.code, append(n.Start(t, dir), "status", "-f", "c1.yaml")...)
	}
}

func TestDeadNameServersOnDifferentPathsDoNotAddUp(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.Zones[harness.Parent1]["example.com"] += absentServers("dev", 3)
	n.Zones[harness.Parent2]["example.com"] += strings.ReplaceAll(absentServers("dev", 3), " NS ", " NS other-")
	writeSpec(t, dir, "target: 192.0.2.10", "")
	n.cli(t, dir).Exits(0, append(n.Start(t, dir), "status", "-f", "c1.yaml")...)
}

func TestDeadNameServersAddUpAlongCNAMEs(t *testing.T) {
	t.Parallel()
	for dead, code := range map[int]int{2: 0, 3: 3} {
		n, dir := newTree(t), t.TempDir()
		n.provided = aliasZone
		n.serve(n.provided)
		n.parent(delegation + absentServers("dev", 3))
		n.Zones[21]["corp.com"] = "@ NS old.dns.net.\nlb A 192.0.2.1\n"
		n.Zones[harness.TLD]["com"] += "corp NS old.dns.net.\n" + absentServers("corp", dead)
		writeSpec(t, dir, "target: lb.corp.com", "")
		result := n.cli(t, dir).Exits(code, append(n.Start(t, dir), "status", "-f", "c1.yaml")...)
		if code != 0 {
			mentions(t, result.Stdout, "6 name servers on the way to lb.corp.com do not resolve", " "+dev+": ", " corp.com: ")
		}
	}
}
