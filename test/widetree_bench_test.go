package test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dnsctl/dnsctl/test/harness"
)

// BenchmarkValidateWideTree waits for 30 s on a signed zone, with one address for each server on the way and with two.
// A wait is mostly idle, so those for one fault run side by side, each on a tree of its own.
func BenchmarkValidateWideTree(b *testing.B) {
	for _, fault := range wideFaults {
		b.Run(fault.name, func(b *testing.B) {
			waits := fault.newWaits(b)
			for b.Loop() {
				fault.runAll(waits)
			}
			for _, wait := range waits {
				queries := wait.far.queries.Load() / int64(b.N)
				b.ReportMetric(float64(queries), fmt.Sprintf("%s-x%d-queries", wait.command, wait.tree.addressesEach))
				if queries > fault.mostQueries(wait.tree) {
					b.Errorf("%s sent %d queries with %d addresses a server", wait.command, queries, wait.tree.addressesEach)
				}
			}
		})
	}
}

var wideCommands = map[string]string{
	"validate":         "validate -f c1.yaml --provider=coredns+file://zones",
	"validate_by_name": "validate c1." + dev,
	"status":           "status -f c1.yaml --provider=coredns+file://zones",
	"status_by_spec":   "status -f c1.yaml",
	"status_by_name":   "status c1." + dev,
}

// wideFault is a reason to wait on the wide tree.
type wideFault struct {
	name string
	// isInNames is set for a fault that validate does not look for.
	isInNames bool
	cause     func(*wideTree)
	// change, if there is one, runs beside the wait.
	change func(*wideTree, *farTree)
	// silentRoots is how many of the first root servers do not answer.
	silentRoots int
	// takesTwoFullLooks is set for a fault that only a look at every server finds.
	takesTwoFullLooks bool
}

// mostQueries is the target, except where two looks at twice as many addresses cannot meet it. docs/performance.md says why.
func (f wideFault) mostQueries(n *wideTree) int64 {
	const forTwoFullLooks = 600
	if f.takesTwoFullLooks && n.addressesEach == 2 {
		return forTwoFullLooks
	}
	return waitTarget
}

func holdPlaceholders(n *wideTree) {
	n.put("example.com", n.version(currentSerial-1, placeholderNames)["example.com"])
}

var wideFaults = []wideFault{
	{name: "placeholder", isInNames: true, cause: holdPlaceholders},
	{name: "placeholder_and_two_silent_roots", isInNames: true, cause: holdPlaceholders, silentRoots: 2},
	{name: "zone_server_lags", isInNames: true, cause: func(n *wideTree) { n.lag(currentSerial - 1) }},
	{name: "zone_server_lags_with_the_same_serial", isInNames: true, cause: func(n *wideTree) { n.lag(currentSerial) }},
	{name: "zone_is_lame", cause: (*wideTree).makeLame},
	{name: "undelegated", cause: func(n *wideTree) { n.lagAtTLDFrom(0, "") }},
	{name: "old_DS", cause: func(n *wideTree) { n.lagAtTLDFrom(0, n.oldDelegation()) }},
	{name: "TLD_server_lags", cause: func(n *wideTree) { n.lagAtTLD("") }},
	{name: "TLD_server_has_an_old_DS", cause: func(n *wideTree) { n.lagAtTLD(n.oldDelegation()) }},
	{name: "half_of_the_TLD_lags", cause: func(n *wideTree) { n.lagAtTLDFrom(len(n.hosts["com"])/2, "") }},
	{name: "delegation_spreads", cause: func(n *wideTree) { n.lagAtTLD("") }, change: spreadDelegation},
	{name: "hosting_server_lags", cause: (*wideTree).lagAtHosting},
	{name: "server_of_another_TLD_lags", cause: (*wideTree).lagAtOtherTLD, takesTwoFullLooks: true},
}

// spreadDelegation takes it from all of com, and gives it back to half after 5 s and to all but one address after 12 s.
func spreadDelegation(n *wideTree, far *farTree) {
	com := n.hosts["com"]
	current, lagging := com[0], com[len(com)-1]
	far.swap(com, lagging)
	time.AfterFunc(5*time.Second, func() { far.swap(com[:len(com)/2], current) })
	time.AfterFunc(12*time.Second, func() { far.swap(com[:len(com)-1], current) })
}

type wideWait struct {
	command string
	tree    *wideTree
	far     *farTree
}

func (f wideFault) newWaits(b *testing.B) []wideWait {
	var waits []wideWait
	for command := range wideCommands {
		if f.isInNames && strings.HasPrefix(command, "validate") {
			continue
		}
		for _, addressesEach := range []int{1, 2} {
			n := newWideTreeWith(b, addressesEach, liveNames, true)
			f.cause(n)
			silent := n.hosts["."][:f.silentRoots*addressesEach]
			waits = append(waits, wideWait{command, n, n.startFar(b, roundTrip, silent...)})
		}
	}
	return waits
}

func (f wideFault) runAll(waits []wideWait) {
	var runs []*harness.Process
	for _, wait := range waits {
		if f.change != nil {
			f.change(wait.tree, wait.far)
		}
		args := append(strings.Fields(wideCommands[wait.command]), "--wait=30s")
		runs = append(runs, wait.far.cli.Background(append(args, wait.far.flags...)...))
	}
	// Exits would not bear so long a run.
	time.Sleep(30 * time.Second)
	for _, run := range runs {
		run.Exits(3)
	}
}
