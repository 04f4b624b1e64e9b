package dnswalk_test

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// zones has the zone of each server: its name, and then its records. In those, #N is the address of server N.
// Servers 1 and 2 are the roots, server 13 is silent, and one with no zone refuses.
type zones map[byte]string

const silentServer = 13

func (z zones) with(changes zones) zones {
	changed := maps.Clone(z)
	maps.Copy(changed, changes)
	return changed
}

func (z zones) serve(t *testing.T) (*dnswalk.Walker, *atomic.Int32) {
	t.Helper()
	all, queries := serveRoots(t, func(w dns.ResponseWriter, query *dns.Msg) {
		server := netip.MustParseAddrPort(w.LocalAddr().String()).Addr().As4()[3]
		if server != silentServer {
			_ = w.WriteMsg(replyFrom(z[server], query))
		}
	})
	roots := []dnswalk.Host{
		{Name: "root1", Glue: []netip.Addr{netip.MustParseAddr("127.1.0.1")}},
		{Name: "root2", Glue: []netip.Addr{netip.MustParseAddr("127.1.0.2")}},
	}
	return dnswalk.New(roots, all.At(roots[0].Glue[0]).Port()), queries
}

func replyFrom(zone string, query *dns.Msg) *dns.Msg {
	lines := strings.Split(strings.ReplaceAll(zone, "#", "127.1.0."), "; ")
	apex, all, asked := lines[0], records(lines[1:]...), query.Question[0]
	if zone == "" || !dns.IsSubDomain(apex, asked.Name) {
		return new(dns.Msg).SetRcode(query, dns.RcodeRefused)
	}
	reply := new(dns.Msg).SetReply(query)
	for _, rr := range all {
		owner, rrtype := rr.Header().Name, rr.Header().Rrtype
		switch {
		case rrtype == dns.TypeNS && owner != apex && dns.IsSubDomain(owner, asked.Name):
			reply.Ns = append(reply.Ns, rr)
		case owner == asked.Name && (rrtype == asked.Qtype || rrtype == dns.TypeCNAME):
			reply.Answer = append(reply.Answer, rr)
		case rrtype == dns.TypeA:
			reply.Extra = append(reply.Extra, rr)
		}
	}
	if len(reply.Ns) > 0 {
		reply.Answer, reply.Extra = nil, append(reply.Extra, reply.Answer...)
		return reply
	}
	reply.Authoritative = true
	if len(reply.Answer) == 0 {
		reply.Ns = records(apex + " SOA ns. hostmaster. 1 1 1 1 1")
	}
	return reply
}

// outcome is a resolution in a line: its error, or its addresses and then each view that lacks them.
func outcome(r dnswalk.Resolution) string {
	if r.Err != nil {
		return r.Err.Error()
	}
	wrong := r.WrongViews(func(addr netip.Addr) bool { return addr == netip.MustParseAddr("192.0.2.1") })
	views := lists.Map(wrong, func(view dnswalk.View) string { return fmt.Sprintf("at %s: %v", view.Server, view.Err) })
	return strings.ReplaceAll(strings.Join(slices.Concat([]string{fmt.Sprint(r.Addresses)}, views), "; "), "127.1.0.", "#")
}

func TestAHostIsLookedUpOnEveryPath(t *testing.T) {
	const (
		root    = ".; net. NS a.net.; net. NS b.net.; a.net. A #3; b.net. A #4; org. NS a.org.; org. NS b.org.; a.org. A #7; b.org. A #8"
		hosting = "dns.net.; host.dns.net. A 192.0.2.1"
		viaGlue = "net.; dns.net. NS ns.dns.net.; ns.dns.net. A #5"
		viaOrg  = "net.; dns.net. NS ns.org."
	)
	healthy := zones{1: root, 2: root, 3: viaGlue, 4: viaGlue, 5: hosting, 7: "org.; ns.org. A #5", 8: "org.; ns.org. A #5"}
	for _, c := range []struct {
		name    string
		changes zones
		want    string
	}{
		{"all agree", nil, "[192.0.2.1]"},
		{"a server of the parent is lame", zones{4: ""}, "[192.0.2.1]"},
		{"one has glue to a copy without the host", zones{4: strings.Replace(viaGlue, "#5", "#6", 1), 6: "dns.net."},
			"[192.0.2.1]; at #6: dns.net has no address for it"},
		{"one denies the zone", zones{4: "net."}, "[192.0.2.1]; at #4: net has no address for it"},
		{"one has no glue", zones{4: "net.; dns.net. NS ns.dns.net.", 5: hosting + "; ns.dns.net. A #5"},
			"[192.0.2.1]; at #4: no server of dns.net is usable: ns.dns.net does not resolve: it can only be found through itself, " +
				"and has no glue"},
		{"one has dead glue", zones{4: strings.Replace(viaGlue, "#5", "#6", 1)},
			"[192.0.2.1]; at #4: no server of dns.net is usable: ns.dns.net (#6) answers REFUSED"},
		{"one has silent glue", zones{4: strings.Replace(viaGlue, "#5", "#13", 1)},
			"[192.0.2.1]; at #4: no server of dns.net is usable: ns.dns.net (#13) does not answer"},
		{"a root denies the top-level domain", zones{2: "."}, "[192.0.2.1]; at #2: the root has no address for it"},
		{"the zone lists a server with a copy", zones{5: hosting + "; dns.net. NS old.dns.net.; old.dns.net. A #6", 6: "dns.net."},
			"[192.0.2.1]; at #6: dns.net has no address for it"},
		{"the zone's server is named elsewhere", zones{3: viaOrg, 4: viaOrg}, "[192.0.2.1]"},
		{"and one server there lacks that name", zones{3: viaOrg, 8: "org."},
			"[192.0.2.1]; at #3: servers disagree about the address of ns.org, and after asking b.org (#8), org has no address for it"},
		{"but the zone has a server with glue too", zones{3: viaGlue + "; dns.net. NS ns.org.", 8: "org."}, "[192.0.2.1]"},
		{"the host is an alias of such a name", zones{5: "dns.net.; host.dns.net. CNAME t.org.", 7: "org.; t.org. A 192.0.2.1"},
			"[192.0.2.1]; at #8: org has no address for it"},
		{"a top-level domain's glue is dead, and its server's name works", zones{
			1: ".; net. NS tld.org.; tld.org. A #6; org. NS a.org.; a.org. A #7", 2: "", 7: "org.; tld.org. A #3",
		}, "[192.0.2.1]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			walker, _ := healthy.with(c.changes).serve(t)
			got := outcome(walker.Resolve(t.Context(), "host.dns.net"))
			if got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestZonesThatNameOneAnothersServersAreWalkedOnce(t *testing.T) {
	const providers = 4
	root, z := ".", zones{}
	for i := range byte(providers) {
		root += fmt.Sprintf("; t%d. NS a.t%[1]d.; a.t%[1]d. A #%d", i, 3+i)
		z[3+i] = fmt.Sprintf("t%d.; ns.dns.t%[1]d. A #%d", i, 7+i)
		z[7+i] = fmt.Sprintf("dns.t%d.; ns.dns.t%[1]d. A #%d; host.dns.t%[1]d. A 192.0.2.1", i, 7+i)
		for other := range providers {
			z[3+i] += fmt.Sprintf("; dns.t%d. NS ns.dns.t%d.", i, other)
		}
	}
	walker, queries := z.with(zones{1: root, 2: root}).serve(t)
	// Each of the five hosts costs at most two roots, its parent, and four questions at each of four servers.
	const most = 5 * (2 + 1 + 4*4)
	if got := outcome(walker.Resolve(t.Context(), "host.dns.t0")); got != "[192.0.2.1]" || queries.Load() > most {
		t.Errorf("got %s after %d queries", got, queries.Load())
	}
}

func TestHostsMayDependOnOthersThreeDeep(t *testing.T) {
	const tooDeep = "it is over 3 name servers or aliases deep, which is more than dnsctl follows"
	for depth, want := range map[byte]string{3: "[192.0.2.1]", 4: tooDeep} {
		// The name of each zone's server is in the next zone, and the last has glue.
		root := fmt.Sprintf(".; z%d. NS glued.z%[1]d.; glued.z%[1]d. A #%d", depth, 2+depth)
		z := zones{3: "z1.; host.z1. A 192.0.2.1"}
		for i := byte(1); i < depth; i++ {
			root += fmt.Sprintf("; z%d. NS ns.z%d.", i, i+1)
			z[3+i] = fmt.Sprintf("z%d.; ns.z%[1]d. A #%d", i+1, 2+i)
		}
		walker, _ := z.with(zones{1: root, 2: root}).serve(t)
		if got := outcome(walker.Resolve(t.Context(), "host.z1")); got != want {
			t.Errorf("%d deep: got %s, want %s", depth, got, want)
		}
	}
}

func TestTheCulpritIsTheServerAtWhichAFailureBegins(t *testing.T) {
	const root = ".; net. NS ns.org.; org. NS a.org.; org. NS b.org.; a.org. A #7; b.org. A #8"
	walker, _ := zones{1: root, 2: root, 3: "net.; host.net. A 192.0.2.1", 7: "org.; ns.org. A #3", 8: "org."}.serve(t)
	wrong := walker.Resolve(t.Context(), "host.net").WrongViews(netip.Addr.IsValid)
	if len(wrong) == 0 || wrong[0].Culprit().Source() != "b.org (127.1.0.8)" {
		t.Errorf("got %v", wrong)
	}
}

func TestAServerThatAnswersIsAskedNothingElse(t *testing.T) {
	// A load balancer drops other questions, and would be given up as silent.
	var others atomic.Int32
	walker, _ := serveRoots(t, func(w dns.ResponseWriter, query *dns.Msg) {
		zone := ".; balancer. NS ns.balancer.; ns.balancer. A #13"
		if strings.HasPrefix(w.LocalAddr().String(), "127.1.0.13:") {
			zone = "balancer.; pool.balancer. A 192.0.2.1"
		}
		if query.Question[0].Qtype != dns.TypeA {
			others.Add(1)
		}
		_ = w.WriteMsg(replyFrom(zone, query))
	})
	steps := walker.Paths(t.Context(), "pool.balancer", dns.TypeA)
	if last := steps[len(steps)-1]; last.Level != "balancer" || last.Outcome != dnswalk.Answers || others.Load() > 0 {
		t.Errorf("the last step is at %s, with the outcome %d, after %d other questions", last.Level, last.Outcome, others.Load())
	}
}

func TestAServerThatDeniesAIsBelievedWhateverItDoesWithAAAA(t *testing.T) {
	const drops, denial = -1, "; at #2: root1 has no A record for it, and for AAAA it "
	for _, c := range []struct {
		name, atOthers string
		rcode          int
		want           string
	}{
		{"it drops the question", "A 192.0.2.1", drops, "[192.0.2.1]" + denial + "does not answer"},
		{"it fails", "A 192.0.2.1", dns.RcodeServerFailure, "[192.0.2.1]" + denial + "answers SERVFAIL"},
		{"it refuses", "A 192.0.2.1", dns.RcodeRefused, "[192.0.2.1]" + denial + "answers REFUSED"},
		{"it fails, and the others have only AAAA", "AAAA 2001:db8::1", dns.RcodeServerFailure, "[2001:db8::1]"},
		{"it drops the question, and the others have only AAAA", "AAAA 2001:db8::1", drops, "[2001:db8::1]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			walker, _ := serveRoots(t, func(w dns.ResponseWriter, query *dns.Msg) {
				switch {
				case !strings.HasPrefix(w.LocalAddr().String(), "127.1.0.2:"):
					_ = w.WriteMsg(replyFrom(".; host. "+c.atOthers, query))
				case query.Question[0].Qtype == dns.TypeA:
					_ = w.WriteMsg(replyFrom(".", query))
				case c.rcode != drops:
					_ = w.WriteMsg(new(dns.Msg).SetRcode(query, c.rcode))
				}
			})
			if got := outcome(walker.Resolve(t.Context(), "host")); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestTheHostsOfALargeOwnNSSetDoNotEachNeedAllTheOthers(t *testing.T) {
	const root = ".; net. NS ns.net.; ns.net. A #3"
	for size, isLookedUp := range map[int]bool{13: true, 14: false} {
		own := "net.; host.net. A 192.0.2.1"
		for i := range size {
			own += fmt.Sprintf("; net. NS n%d.org.", i)
		}
		walker, queries := zones{1: root, 2: root, 3: own}.serve(t)
		got := outcome(walker.Resolve(t.Context(), "host.net"))
		if got != "[192.0.2.1]" || (int(queries.Load()) > size) != isLookedUp {
			t.Errorf("%d servers: got %s after %d queries", size, got, queries.Load())
		}
	}
}

func TestASearchStopsWithItsContextEvenIfItHasAllTheReplies(t *testing.T) {
	const root = ".; host. A 192.0.2.1"
	walker, _ := zones{1: root, 2: root}.serve(t)
	walker.Paths(t.Context(), "host", dns.TypeA)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := walker.Resolve(ctx, "host"); !dnswalk.Unasked(got.Err) {
		t.Errorf("got %+v", got)
	}
}
