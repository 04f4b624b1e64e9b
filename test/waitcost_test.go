package test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

func TestAWaitAsksEveryServerOnlyOnce(t *testing.T) {
	t.Parallel()
	n := newCloudTree(t)
	n.load()
	far := n.startFar(t, 0)
	const status = "status -f c1.yaml"
	if oneLook, wait := far.queriesOfUnmet(status), far.queriesOfUnmet(status, "--wait=4s"); wait > oneLook*3/2 {
		t.Errorf("the wait sent %d queries, and one look %d", wait, oneLook)
	}
}

func TestAWaitForNamesAsksOnlyOneOfTheirServersUntilItsLastLook(t *testing.T) {
	t.Parallel()
	for _, lags := range []bool{false, true} {
		n := newWideTree(t, map[bool]string{false: placeholderNames, true: liveNames}[lags], true)
		if lags {
			n.lag(currentSerial - 1)
		}
		far := n.startFar(t, 0)
		const status = "status c1." + dev
		if oneLook, wait := far.queriesOfUnmet(status), far.queriesOfUnmet(status, "--wait=2s"); wait > oneLook*4/3 {
			t.Errorf("with lags=%v the wait sent %d queries, and one look %d", lags, wait, oneLook)
		}
	}
}

// Each fault would be found by a look at every server, and the wait would then make two of those.
func TestAWaitFindsOneServerThatLagsWithoutAskingThemAll(t *testing.T) {
	t.Parallel()
	for name, lag := range map[string]func(*wideTree){
		"of the zone, with one serial":  func(n *wideTree) { n.lag(currentSerial) },
		"of the parent":                 func(n *wideTree) { n.lagAtTLD("") },
		"of the parent, with an old DS": func(n *wideTree) { n.lagAtTLD(n.oldDelegation()) },
		"of the zone, with one name": func(n *wideTree) {
			api, _, _ := strings.Cut(liveNames, "\n")
			n.Zones[n.lastHost] = n.version(currentSerial, api+"\n")
		},
		"of the zone that names the servers": (*wideTree).lagAtHosting,
	} {
		t.Run(name, func(t *testing.T) {
			n := newWideTree(t, liveNames, true)
			lag(n)
			n.startFar(t, 0).makesOneFullLook(t)
		})
	}
}

func TestAWaitTakesItsLongestPauseAfterALookAtEveryServer(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	n.lagAtOtherTLD()
	far := n.startFar(t, 0)
	const status = "status c1." + dev
	if oneLook, wait := far.queriesOfUnmet(status), far.queriesOfUnmet(status, "--wait=4s"); wait > 2*oneLook {
		t.Errorf("the wait sent %d queries, and one look %d", wait, oneLook)
	}
}

func TestValidateByNameAsksTheRootNoMoreThanStatusDoes(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	far := n.startFar(t, 0)
	queriesAtRoot := func(command string) int {
		result := far.cli.Exits(0, append([]string{command, "c1." + dev, "-v=2"}, far.flags...)...)
		return strings.Count(result.Stderr, fmt.Sprintf(" at %s.%d:", n.Prefix, slices.Max(n.hosts["."])))
	}
	// One is about the zone's top-level domain, and one about that of its servers.
	if validate, status := queriesAtRoot("validate"), queriesAtRoot("status"); validate != 2 || status != 2 {
		t.Errorf("validate sent a root %d queries, and status %d", validate, status)
	}
}

func TestAWaitForADelegationThatSpreadsAsksEveryServerOnlyOnce(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	n.lagAtTLD("")
	com := n.hosts["com"]
	lagging, current := com[len(com)-1], com[0]
	far := n.startFar(t, 0)
	oneLook := far.queriesOfUnmet("status c1." + dev)

	far.swap(com, lagging)
	status := far.cli.Background(append([]string{"status", "c1." + dev, "--wait=8s"}, far.flags...)...)
	status.Says("waiting: ")
	far.swap(com[:len(com)-1], current)
	status.Exits(3)
	mentions(t, status.Output(), "waiting: the registry has no delegation for example.com at 1 of its servers' addresses")
	if wait := far.queries.Load(); wait > oneLook+80 {
		t.Errorf("the wait sent %d queries, and one look %d", wait, oneLook)
	}
}

func TestAWaitSeesTheDelegationReachTheLastServerOfTheRegistry(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"validate", "status"} {
		n := newWideTree(t, liveNames, true)
		n.lagAtTLD("")
		com := n.hosts["com"]
		far := n.startFar(t, 0)
		// The time-out ends the run before the look that asks again for all that is settled.
		args := []string{command, "-f", "c1.yaml", "--provider=coredns+file://zones", "--wait=5m", "--timeout=25s"}
		run := far.cli.Background(append(args, far.flags...)...)
		run.Says("waiting: ")
		far.swap(com, com[0])
		run.Exits(0)
	}
}

// The wait is then only for the other cluster's zone to be made.
func TestAWaitThatIgnoresDNSIsNotHeldUpByTheRegistry(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, false)
	far := n.startFar(t, 0)
	far.cli.Env = []string{"DNS_IGNORE_NS_CHECK=1"}
	spec := harness.ReadFile(t, filepath.Join(far.cli.Dir, "c1.yaml"))
	harness.WriteFile(t, filepath.Join(far.cli.Dir, "other.yaml"), strings.ReplaceAll(spec, "example.com", "example.org"))
	args := []string{"validate", "-f", "c1.yaml", "-f", "other.yaml", "--provider=coredns+file://zones", "--wait=5m", "--timeout=25s"}
	validate := far.cli.Background(append(args, far.flags...)...)
	validate.Says("waiting: zone")
	harness.WriteFile(t, filepath.Join(far.cli.Dir, "zones", "example.org.zone"), n.Expand(soaWith(1)+"@ NS ns.dns.net.\n"))
	validate.Exits(0)
}

func TestAWaitAsksOneOtherRootInPlaceOfOneThatFails(t *testing.T) {
	t.Parallel()
	for _, isSilent := range []bool{false, true} {
		n := newWideTree(t, placeholderNames, true)
		first, last := slices.Min(n.hosts["."]), slices.Max(n.hosts["."])
		delete(n.Zones, first)
		far := n.startFar(t, 0)
		harness.ServeDNS(t, fmt.Sprintf("%s.%d:%d", n.Prefix, first, far.port), func(w dns.ResponseWriter, query *dns.Msg) {
			if !isSilent {
				_ = w.WriteMsg(new(dns.Msg).SetRcode(query, dns.RcodeRefused))
			}
		})
		log := far.firstLookOf("status c1." + dev)
		if strings.Contains(log, fmt.Sprintf(" at %s.%d:", n.Prefix, last-1)) {
			t.Errorf("with isSilent=%v the wait asked the last root:\n%s", isSilent, log)
		}
		beforeTimeOut, _, _ := strings.Cut(log, "does not answer")
		mentions(t, beforeTimeOut, fmt.Sprintf(" at %s.%d:", n.Prefix, first+n.addressesEach))
	}
}

// firstLookOf returns the log of a wait that is stopped after that look.
func (f *farTree) firstLookOf(command string) string {
	run := f.cli.Background(slices.Concat(strings.Fields(command), []string{"--wait=5m", "-v=2"}, f.flags)...)
	run.Says("waiting: ")
	run.Signal(os.Interrupt)
	run.Exits(1)
	firstLook, _, _ := strings.Cut(run.Output(), "waiting: ")
	return firstLook
}

func TestAWaitGetsPastTwoSilentRootsWithAThird(t *testing.T) {
	t.Parallel()
	n := newWideTreeWith(t, 1, placeholderNames, true)
	roots := n.hosts["."]
	log := n.startFar(t, 0, roots[:2]...).firstLookOf("status c1." + dev)
	queriesAt := func(host int) int { return strings.Count(log, fmt.Sprintf(" at %s.%d:", n.Prefix, host)) }
	if queriesAt(roots[2]) == 0 || queriesAt(slices.Max(roots)) != 0 {
		t.Errorf("got\n%s", log)
	}
}

func TestAWaitAsksOneServerAboutTheNamesWhileAllLackTheZone(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	n.makeLame()
	log := n.startFar(t, 0).firstLookOf("status c1." + dev)
	if count := strings.Count(log, " api.c1."+dev+" A at "); count != 1 {
		t.Errorf("the name was asked about %d times:\n%s", count, log)
	}
}

func TestAWaitAsksTheTLDForItsNSSetOnlyInItsLastLook(t *testing.T) {
	t.Parallel()
	far := newWideTree(t, placeholderNames, true).startFar(t, 0)
	args := []string{"status", "-f", "c1.yaml", "--provider=coredns+file://zones", "--wait=4s", "-v=2"}
	log := far.cli.Exits(3, append(args, far.flags...)...).Stderr
	if count := strings.Count(log, " com NS at "); count != 1 {
		t.Errorf("it was asked %d times", count)
	}
}

func TestAWaitAsksNoKeysOfServersThatLackTheZone(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	n.makeLame()
	if log := n.startFar(t, 0).firstLookOf("status c1." + dev); strings.Contains(log, " example.com DNSKEY at ") {
		t.Errorf("got\n%s", log)
	}
}

func TestAWaitFindsBadKeysAtOneOfTheZonesServersWithoutAskingEveryServer(t *testing.T) {
	t.Parallel()
	const otherKeys = 60
	n := newWideTree(t, liveNames, true)
	n.Zones[otherKeys] = map[string]string{"example.com": n.signed(harness.NewKey("example.com"), n.provided)}
	n.startFarWithOdd(t, n.hosts["example.com"][0], func(query *dns.Msg) *dns.Msg {
		if query.Question[0].Qtype != dns.TypeDNSKEY {
			return nil
		}
		reply, _ := dns.Exchange(query, n.Addr(otherKeys))
		return reply
	}).makesOneFullLook(t)
}

// The zone's own servers are asked only in a whole look.
func TestAWaitForTheRegistryStillMakesEveryFifthLookWhole(t *testing.T) {
	t.Parallel()
	n := newWideTreeWith(t, 1, liveNames, false)
	far := n.startFar(t, 0)
	args := []string{"validate", "-f", "c1.yaml", "--provider=coredns+file://zones", "--wait=5m", "-v=2"}
	validate := far.cli.Background(append(args, far.flags...)...)
	harness.Eventually(t, func() error {
		if _, later, _ := strings.Cut(validate.Output(), "waiting: "); !strings.Contains(later, " example.com SOA at ") {
			return errors.New("only the first look was whole")
		}
		return nil
	})
}

func TestAWaitForManyRecordsKeepsItsShortPauses(t *testing.T) {
	t.Parallel()
	var records, entries strings.Builder
	for i := range 40 {
		fmt.Fprintf(&records, "n%d.c1.dev A 192.0.2.10\n", i)
		fmt.Fprintf(&entries, "{name: n%d.c1.%s, target: 192.0.2.10}, ", i, dev)
	}
	n := newWideTree(t, liveNames+records.String(), true)
	n.Zones[emptyCopy] = n.version(currentSerial-1, "")
	far := n.startFar(t, 0)
	writeSpec(t, far.cli.Dir, "target: 192.0.2.10", "records: ["+entries.String()+"]")
	n.catchesUpBeforeALongPause(far, n.hosts["example.com"], "status", "-f", "c1.yaml")
}

func TestAWaitAtNamedServersKeepsItsShortPauses(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	n.Zones[emptyCopy] = n.version(currentSerial-1, "")
	// These are only borrowed, as there are many.
	servers, args := n.hosts["com"], []string{"status", "c1." + dev}
	for _, server := range servers {
		args = append(args, fmt.Sprintf("--nameserver=%s.%d", n.Prefix, server))
	}
	n.catchesUpBeforeALongPause(n.startFar(t, 0), servers, args...)
}

const emptyCopy = 60

// catchesUpBeforeALongPause gives the servers the zone's records after the first look. The time-out would end the longest pause.
func (n *wideTree) catchesUpBeforeALongPause(far *farTree, servers []int, args ...string) {
	far.swap(servers, emptyCopy)
	status := far.cli.Background(slices.Concat(args, []string{"--wait=5m", "--timeout=15s"}, far.flags)...)
	status.Says("waiting: ")
	far.swap(servers, n.lastHost)
	status.Exits(0)
}
