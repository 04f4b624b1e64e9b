//go:build e2e

package test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

// deadCut is a referral to a name server that works, and to some whose names do not exist.
type deadCut struct {
	dead int
	live liveServers
}

type liveServers string

const (
	noGlue           liveServers = "no glue"
	ipv4Glue         liveServers = "A glue"
	fullGlue         liveServers = "A and AAAA glue"
	twoIPv4Servers   liveServers = "two servers with A glue"
	threeIPv4Servers liveServers = "three servers with A glue"
	fourIPv4Servers  liveServers = "four servers with A glue"
	fourWithNoGlue   liveServers = "four servers with no glue"
	noGlueSameDead   liveServers = "no glue, and the dead names of the first cut"
	// siblingGlue is for the first cut only.
	siblingGlue liveServers = "two servers with A glue, named in another zone"
)

const maxDeadCuts = 4

// deadTree is a chain of zones below com. The dead names of each cut lie in a zone of their own.
type deadTree struct {
	*tree
	deepest string
	// denialDelays are those of each cut's dead names, and zoneDelay is that of the chain's own servers. All are in milliseconds.
	denialDelays [maxDeadCuts]atomic.Int64
	zoneDelay    atomic.Int64
}

// Unbound gives up only if its lookups end in a certain order, so each tree is tried with many delays.
func TestDeadNamesAgainstUnbound(t *testing.T) {
	if !harness.InOwnNamespaces(t, "-test.v", "-test.parallel=12") {
		return
	}
	const runsOfAPass, maxRunsOfAFailure = 400, 4000
	for _, way := range [][]deadCut{
		{{0, ipv4Glue}, {5, noGlue}},
		{{0, ipv4Glue}, {6, noGlue}},
		{{1, ipv4Glue}, {3, noGlue}},
		{{1, ipv4Glue}, {4, noGlue}},
		{{2, ipv4Glue}, {2, noGlue}},
		{{8, ipv4Glue}, {1, noGlue}},
		{{8, ipv4Glue}, {8, ipv4Glue}},
		{{1, ipv4Glue}, {1, ipv4Glue}, {2, noGlue}},
		{{1, ipv4Glue}, {2, ipv4Glue}, {1, noGlue}},
		{{8, ipv4Glue}, {1, ipv4Glue}, {1, noGlue}},
		{{3, ipv4Glue}, {3, ipv4Glue}, {1, noGlue}},
		{{1, noGlue}, {8, ipv4Glue}, {1, noGlue}},
		{{1, noGlue}, {8, ipv4Glue}, {2, noGlue}},
		{{1, fourWithNoGlue}, {2, ipv4Glue}, {2, noGlue}},
		{{8, fullGlue}, {2, noGlue}},
		{{8, fullGlue}, {3, noGlue}},
		{{1, fullGlue}, {1, fullGlue}, {4, noGlue}},
		{{1, ipv4Glue}, {8, fullGlue}, {2, noGlue}},
		{{2, ipv4Glue}, {8, fullGlue}, {1, noGlue}},
		{{8, fullGlue}, {8, ipv4Glue}, {1, noGlue}},
		{{1, ipv4Glue}, {1, ipv4Glue}, {1, ipv4Glue}, {1, noGlue}},
		{{1, twoIPv4Servers}, {2, noGlue}},
		{{1, twoIPv4Servers}, {3, noGlue}},
		{{2, twoIPv4Servers}, {1, noGlue}},
		{{8, twoIPv4Servers}, {0, noGlue}},
		{{1, twoIPv4Servers}, {1, twoIPv4Servers}, {1, noGlue}},
		{{1, fourIPv4Servers}, {2, noGlue}},
		{{0, fourIPv4Servers}, {5, noGlue}},
		{{1, threeIPv4Servers}, {1, noGlue}},
		{{1, threeIPv4Servers}, {2, noGlue}},
		{{2, fourIPv4Servers}, {0, noGlue}},
		{{1, fourIPv4Servers}, {1, fourIPv4Servers}},
		{{1, siblingGlue}, {4, noGlue}},
		{{1, siblingGlue}, {5, noGlue}},
		{{8, siblingGlue}, {2, noGlue}},
		{{8, siblingGlue}, {3, noGlue}},
		{{5, siblingGlue}, {5, noGlueSameDead}},
		{{6, siblingGlue}, {6, noGlueSameDead}},
	} {
		// Unbound takes brackets in its directory's name for a pattern.
		t.Run("way", func(t *testing.T) {
			t.Parallel()
			n, dir := newDeadTree(t, way), t.TempDir()
			flags := n.Write(t, dir)
			startNSD(t, n.tree, dir)
			result := harness.CLI{T: t, Dir: dir}.Run(append(flags, "validate", "c1."+n.deepest, "--resolver", n.Addr(54))...)

			limit := map[int]int{0: runsOfAPass, 3: maxRunsOfAFailure}[result.Code]
			random, runs, hasGivenUp := rand.New(rand.NewPCG(1, 1)), 0, false
			for ; runs < limit && !hasGivenUp; runs++ {
				n.drawDelays(random)
				hasGivenUp = n.unboundGivesUp(t, dir)
			}
			outcome := fmt.Sprintf("%v: dnsctl exits %d; Unbound gave up in %d runs: %t", way, result.Code, runs, hasGivenUp)
			if runs == 0 || hasGivenUp != (result.Code == 3) {
				t.Fatalf("%s\n%s", outcome, result.Stdout)
			}
			t.Log(outcome)
		})
	}
}

func newDeadTree(t *testing.T, way []deadCut) *deadTree {
	n := &deadTree{tree: newTree(t), deepest: "com"}
	n.Port = 53
	parent := harness.TLD
	for i, cut := range way {
		zone, server, behind := fmt.Sprintf("z%d.%s", i, n.deepest), 70+i, 80+i
		records := n.liveServer(t, zone, cut.live, server, behind)
		deadZone := i
		if cut.live == noGlueSameDead {
			deadZone = 0
		}
		for dead := range cut.dead {
			records += fmt.Sprintf("%s. NS d%d.gone%d.net.\n", zone, dead, deadZone)
		}
		n.Zones[parent][n.deepest] += records
		n.Zones[behind] = map[string]string{zone: records + "api A 192.0.2.10\n"}
		n.deepest, parent = zone, behind

		gone, denier, behindDenier := fmt.Sprintf("gone%d.net", i), 90+i, 100+i
		records = fmt.Sprintf("%s. NS ns.%[1]s.\nns.%[1]s. A #.%d\n", gone, denier)
		n.Zones[harness.TLD]["net"] += records
		n.Zones[behindDenier] = map[string]string{gone: records}
		n.serveSlowly(t, n.Addr(denier), behindDenier, &n.denialDelays[i])
	}
	return n
}

// liveServer returns the records that name a zone's server in both the zone and its parent.
func (n *deadTree) liveServer(t *testing.T, zone string, live liveServers, host, behind int) string {
	n.serveSlowly(t, n.Addr(host), behind, &n.zoneDelay)
	if live == noGlue || live == noGlueSameDead {
		return n.nameAtHosting(zone, host)
	}
	if live == fourWithNoGlue {
		records := n.nameAtHosting(zone, host)
		for _, further := range []int{host + 40, host + 50, host + 60} {
			n.serveSlowly(t, n.Addr(further), behind, &n.zoneDelay)
			records += n.nameAtHosting(zone, further)
		}
		return records
	}
	if live == siblingGlue {
		second := host + 40
		n.serveSlowly(t, n.Addr(second), behind, &n.zoneDelay)
		firm := fmt.Sprintf("firm.com. NS ns.dns.net.\nns1.firm.com. A #.%d\nns2.firm.com. A #.%d\n", host, second)
		n.Zones[harness.Hosting]["firm.com"] = firm
		n.Zones[harness.TLD]["com"] += firm
		return fmt.Sprintf("%s. NS ns1.firm.com.\n%[1]s. NS ns2.firm.com.\n", zone)
	}
	records := fmt.Sprintf("%s. NS ns.%[1]s.\nns.%[1]s. A #.%d\n", zone, host)
	for i := range map[liveServers]int{twoIPv4Servers: 1, threeIPv4Servers: 2, fourIPv4Servers: 3}[live] {
		further := host + 40 + 10*i
		n.serveSlowly(t, n.Addr(further), behind, &n.zoneDelay)
		records += fmt.Sprintf("%s. NS ns%d.%[1]s.\nns%[2]d.%[1]s. A #.%[2]d\n", zone, further)
	}
	if live != fullGlue {
		return records
	}
	ipv6 := fmt.Sprintf("fd00::%s.%d", n.Prefix, host)
	if output, err := exec.Command("ip", "address", "add", ipv6, "dev", "lo", "nodad").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	n.serveSlowly(t, "["+ipv6+"]:53", behind, &n.zoneDelay)
	return records + fmt.Sprintf("ns.%s. AAAA %s\n", zone, ipv6)
}

// nameAtHosting returns the NS record of a server whose name is in another top-level domain, so that it gets no glue.
func (n *deadTree) nameAtHosting(zone string, host int) string {
	n.Zones[harness.Hosting]["dns.net"] += fmt.Sprintf("live%d A #.%[1]d\n", host)
	return fmt.Sprintf("%s. NS live%d.dns.net.\n", zone, host)
}

func (n *deadTree) serveSlowly(t *testing.T, address string, behind int, delay *atomic.Int64) {
	harness.ServeDNS(t, address, func(w dns.ResponseWriter, query *dns.Msg) {
		time.Sleep(time.Duration(delay.Load()) * time.Millisecond)
		if reply, err := dns.Exchange(query, n.Addr(behind)); err == nil {
			_ = w.WriteMsg(reply) // The resolver may have been stopped.
		}
	})
}

// drawDelays takes, in every other run, those with which Unbound most often gives up.
func (n *deadTree) drawDelays(random *rand.Rand) {
	if random.IntN(2) == 0 {
		for i := range n.denialDelays {
			n.denialDelays[i].Store(10 * random.Int64N(2))
		}
		n.denialDelays[0].Store(30)
		n.zoneDelay.Store(60)
		return
	}
	delays := []int64{0, 10, 30, 60, 120}
	for i := range n.denialDelays {
		n.denialDelays[i].Store(delays[random.IntN(len(delays))])
	}
	n.zoneDelay.Store(delays[random.IntN(len(delays))])
}

func (n *deadTree) unboundGivesUp(t *testing.T, dir string) bool {
	// These only make it start sooner.
	options := []string{`module-config: "validator iterator"`, "outgoing-range: 128", "num-queries-per-thread: 64"}
	unbound := harness.StartUnbound(t, dir, n.Prefix+".53", "", append(options, "log-servfail: yes")...)
	defer unbound.Stop()
	query := new(dns.Msg).SetQuestion("api."+n.deepest+".", dns.TypeA)
	reply, _, err := (&dns.Client{Timeout: 10 * time.Second}).Exchange(query, n.Addr(53))
	if err != nil {
		t.Fatal(err)
	}
	if reply.Rcode != dns.RcodeServerFailure {
		return false
	}
	unbound.Says("exceeded the maximum nameserver nxdomains")
	return true
}
