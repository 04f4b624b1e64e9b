package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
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
	} {
		n := newWideTree(t, liveNames, true)
		lag(n)
		far := n.startFar(t, 0)
		const status = "status c1." + dev
		if oneLook, wait := far.queriesOfUnmet(status), far.queriesOfUnmet(status, "--wait=2s"); wait > oneLook+100 {
			t.Errorf("%s: the wait sent %d queries, and one look %d", name, wait, oneLook)
		}
	}
}

func TestAWaitTakesItsLongestPauseAfterALookAtEveryServer(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	n.lagAtHosting()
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
	status := far.cli.Background(append([]string{"status", "c1." + dev, "--wait=3s"}, far.flags...)...)
	status.Says("waiting: ")
	far.swap(com[:len(com)-1], current)
	status.Exits(3)
	if wait := far.queries.Load(); wait > 2*oneLook {
		t.Errorf("the wait sent %d queries, and one look %d", wait, oneLook)
	}
}

func TestAWaitForManyRecordsKeepsItsShortPauses(t *testing.T) {
	t.Parallel()
	var records, entries strings.Builder
	for i := range 100 {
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
