package test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

// These tests are about what a wait asks of the zone that holds the name servers' names.

// makesOneFullLook runs status by name, with a wait that runs out and without one.
func (f *farTree) makesOneFullLook(t *testing.T) {
	t.Helper()
	const status = "status c1." + dev
	if oneLook, wait := f.queriesOfUnmet(status), f.queriesOfUnmet(status, "--wait=2s"); wait > oneLook+100 {
		t.Errorf("the wait sent %d queries, and one look %d", wait, oneLook)
	}
}

func TestAWaitComparesTheServersOfAZoneOnlyIfItHasAllTheNameServersNames(t *testing.T) {
	t.Parallel()
	wide := newWideTree(t, placeholderNames, true)
	log := wide.startFar(t, 0).firstLookOf("status c1." + dev)
	if count := strings.Count(log, fmt.Sprintf(" at %s.%d:", wide.Prefix, slices.Max(wide.hosts["dns.net"]))); count == 0 {
		t.Errorf("the last server of dns.net was not asked:\n%s", log)
	}

	cloud := newCloudTree(t)
	cloud.load()
	log = cloud.startFar(t, 0).firstLookOf("status -f c1.yaml")
	last := slices.Max(cloud.hosts[fmt.Sprintf("clouddns-%d.com", harness.Server1)])
	if strings.Contains(log, fmt.Sprintf(" at %s.%d:", cloud.Prefix, last)) {
		t.Errorf("the last server of a zone with one of four names was asked:\n%s", log)
	}
}

func TestAWaitDoesNotGoByTheNearestHostingServer(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, placeholderNames, true)
	n.startFarWithOdd(t, slices.Max(n.hosts["dns.net"]), func(query *dns.Msg) *dns.Msg {
		if query.Question[0].Qtype != dns.TypeAAAA {
			return nil
		}
		return new(dns.Msg).SetRcode(query, dns.RcodeServerFailure)
	}).makesOneFullLook(t)
}

// shareServers has the servers of dns.net named as those of example.com, one address each.
func (n *wideTree) shareServers() {
	hosting := n.nsSets["dns.net"] + n.addresses["dns.net"]
	for i := 0; i < len(n.hosts["example.com"]); i += n.addressesEach {
		hosting += fmt.Sprintf("s%d A #.%d\n", n.hosts["example.com"][i], n.hosts["dns.net"][i])
	}
	n.put("dns.net", hosting)
}

func TestAWaitDoesNotPassOverAServerThatLagsAndDropsQuestionsForItsOwnAddress(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		odd      int
		reply    func(*dns.Msg) *dns.Msg
		distance time.Duration
	}{
		"the first":                      {0, strayReply, 0},
		"the last":                       {3, strayReply, 0},
		"the first, to another question": {0, toAnotherQuestion, 0},
		"the last, to another question":  {3, toAnotherQuestion, 0},
		"the first, on a slow network":   {0, strayReply, 850 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newWideTreeWith(t, 1, liveNames, true)
			n.distance = c.distance
			n.shareServers()
			servers := n.hosts["dns.net"]
			for _, host := range servers {
				maps.Copy(n.Zones[host], n.version(currentSerial, liveNames))
			}
			maps.Copy(n.Zones[servers[c.odd]], n.version(currentSerial, placeholderNames))
			far := n.startFarWithOdd(t, servers[c.odd], func(query *dns.Msg) *dns.Msg {
				if asked := query.Question[0]; asked.Qtype == dns.TypeA && strings.HasSuffix(asked.Name, ".dns.net.") {
					return c.reply(query)
				}
				return nil
			})
			result := far.cli.Exits(3, append([]string{"status", "c1." + dev, "--wait=2s"}, far.flags...)...)
			mentions(t, result.Stdout, "203.0.113.123")
		})
	}
}

// That is how a DNS provider's servers are until the zone has been loaded.
func TestAWaitStillTrustsAHostingServerThatLacksTheClustersZone(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	n.shareServers()
	n.startFar(t, 0).makesOneFullLook(t)
}

func TestAWaitLeavesASilentHostingServerToItsLastLook(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	n.Zones[emptyCopy] = n.version(currentSerial-1, "")
	servers := n.hosts["example.com"]
	far := n.startFar(t, 0, slices.Max(n.hosts["dns.net"]))
	args := append([]string{"status", "c1." + dev}, far.flags...)
	far.cli.Exits(0, args...)
	oneLook := far.queries.Swap(0)

	far.swap(servers, emptyCopy)
	status := far.cli.Background(append(args, "--wait=5m", "-v=2")...)
	status.Says("waiting: ")
	far.swap(servers, n.lastHost)
	status.Exits(0)
	if firstLook, _, _ := strings.Cut(status.Output(), "waiting: "); strings.Contains(firstLook, "does not answer") {
		t.Errorf("the first look waited for its time-out:\n%s", firstLook)
	}
	if wait := far.queries.Load(); wait > oneLook+100 {
		t.Errorf("the wait sent %d queries, and one look %d", wait, oneLook)
	}
}

// The silent server of com makes the first look last until that question has timed out.
func TestAWaitDoesNotGiveAHostingServerUpForDroppingOneQuestion(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	var dropped atomic.Pointer[dns.Question]
	var answered atomic.Int64
	far := n.startFarWithOdd(t, slices.Max(n.hosts["dns.net"]), func(query *dns.Msg) *dns.Msg {
		dropped.CompareAndSwap(nil, &query.Question[0])
		if *dropped.Load() == query.Question[0] {
			return strayReply(query)
		}
		answered.Add(1)
		return nil
	}, slices.Max(n.hosts["com"]))
	far.cli.Exits(0, append([]string{"status", "c1." + dev, "--wait=20s"}, far.flags...)...)
	if count := answered.Load(); count < 3 {
		t.Errorf("the server got %d other questions, though it has four hosts", count)
	}
}
