package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// These tests are about how a wait ends after a fault that only a look at every server finds.

// The bound also leaves no room for a look in between, so the wait has to take its longest pause.
func TestAWaitConfirmsAHiddenFaultWithoutASecondLookAtEveryServer(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	n.lagAtOtherTLD()
	far := n.startFar(t, 0)
	for _, command := range []string{"status", "validate"} {
		args := append([]string{command, "c1." + dev}, far.flags...)
		want := far.cli.Exits(3, args...)
		oneLook := far.queries.Swap(0)
		got := far.cli.Exits(3, append(args, "--wait=8s")...)
		if wait := far.queries.Swap(0); wait > oneLook+80 {
			t.Errorf("%s: the wait sent %d queries, and one look %d", command, wait, oneLook)
		}
		if got.Stdout != want.Stdout || strings.Contains(got.Stderr, "not asked") {
			t.Errorf("the wait said\n%s%s\nand a run without one\n%s", got.Stdout, got.Stderr, want.Stdout)
		}
		mentions(t, got.Stderr, "the fault is still there")
	}
}

func TestAWaitSeesAHiddenFaultChangeInItsLastPause(t *testing.T) {
	t.Parallel()
	const lagging = 3
	for name, mended := range map[string][]int{"the first": {0}, "the second": {1}, "the last": {2}, "all": {0, 1, 2}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newWideTree(t, liveNames, true)
			n.lagAtOtherTLD()
			net := n.hosts["net"]
			behind := net[len(net)-lagging:]
			n.Zones[emptyCopy] = n.Zones[slices.Max(net)]
			far := n.startFar(t, 0)
			far.swap(behind, emptyCopy)
			far.waitSaysWhatAPlainRunDoes(t, "validate c1."+dev, func() {
				for _, i := range mended {
					far.swap(behind[i:i+1], net[0])
				}
			})
		})
	}
}

// The early look sees two of them and lets them pass. A third, at the root, is one too many.
func TestAWaitSeesOneOfThreeUnsignedCopiesGetItsSignatures(t *testing.T) {
	t.Parallel()
	for mended := range 2 {
		t.Run(fmt.Sprint(mended), func(t *testing.T) {
			t.Parallel()
			n := newWideTree(t, liveNames, true)
			root := n.nsSets["."] + n.addresses["."] + n.nsSets["com"] + n.addresses["com"] + n.nsSets["net"] + n.addresses["net"]
			n.Zones[slices.Max(n.hosts["."])] = map[string]string{".": root + n.comKey.DS()}
			n.Zones[emptyCopy] = map[string]string{"example.com": n.provided}
			servers := n.hosts["example.com"]
			unsigned := []int{servers[4], servers[6]}
			far := n.startFar(t, 0)
			far.swap(unsigned, emptyCopy)
			far.waitSaysWhatAPlainRunDoes(t, "status c1."+dev, func() { far.swap(unsigned[mended:mended+1], servers[0]) })
		})
	}
}

// One root gives com only one server. That has just the root zone, so its replies are the same as the sound roots'.
func TestAWaitSeesOneAddressOfAServerStopReferringToItsOwnZone(t *testing.T) {
	t.Parallel()
	for mended := range 2 {
		t.Run(fmt.Sprint(mended), func(t *testing.T) {
			t.Parallel()
			n := newWideTree(t, liveNames, true)
			roots, com := n.hosts["."], n.hosts["com"]
			only := com[20:22]
			var root strings.Builder
			for line := range strings.Lines(n.Zones[roots[0]]["."]) {
				words := strings.Fields(line)
				isOtherServer := words[0] == "com." && words[3] == "NS" && words[4] != fmt.Sprintf("s%d.nic.com.", only[0])
				if !isOtherServer {
					root.WriteString(line)
				}
			}
			n.Zones[slices.Max(roots)] = map[string]string{".": root.String()}
			far := n.startFar(t, 0)
			far.swap(only, roots[0])
			far.waitSaysWhatAPlainRunDoes(t, "status c1."+dev, func() { far.swap(only[mended:mended+1], com[0]) })
		})
	}
}

func TestAWaitDropsTheWarningOfAServerThatRecoversBesideAHiddenFault(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	n.lagAtOtherTLD()
	com := n.hosts["com"]
	far := n.startFar(t, 0)
	far.swap(com[20:21], n.hosts["dns.net"][0])
	far.waitSaysWhatAPlainRunDoes(t, "status c1."+dev, func() { far.swap(com, com[0]) })
}

func TestAWaitAsksEveryServerBeforeItCallsANameLiveBesideAHiddenFault(t *testing.T) {
	t.Parallel()
	// One root lacks org, which only the way to this target goes through.
	const aliased = "api.internal.c1.dev CNAME lb.org.\n"
	n := newWideTree(t, "api.c1.dev A 192.0.2.10\n"+aliased, true)
	n.addServers("org", "nic.org", 1)
	n.put("org", n.nsSets["org"]+n.addresses["org"]+"lb A 192.0.2.11\n")
	var withoutOrg string
	for _, zone := range []string{".", "com", "net"} {
		withoutOrg += n.nsSets[zone] + n.addresses[zone]
	}
	n.put(".", withoutOrg+n.nsSets["org"]+n.addresses["org"])
	n.Zones[slices.Max(n.hosts["."])] = map[string]string{".": withoutOrg}
	n.Zones[emptyCopy] = n.version(currentSerial, aliased)
	far := n.startFar(t, 0)
	far.waitSaysWhatAPlainRunDoes(t, "status c1."+dev, func() { far.swap(n.hosts["example.com"][1:2], emptyCopy) })
}

func TestAWaitEndsWithEveryServerWhereTheTargetLeavesRoom(t *testing.T) {
	t.Parallel()
	n := newWideTreeWith(t, 1, liveNames, true)
	n.lagAtOtherTLD()
	far := n.startFar(t, 0)
	log := far.cli.Exits(3, append([]string{"status", "c1." + dev, "--wait=4s", "-v=2"}, far.flags...)...).Stderr
	_, lastLook, _ := strings.Cut(log, "waiting: ")
	for _, root := range n.hosts["."] {
		mentions(t, lastLook, fmt.Sprintf(" at %s.%d:", n.Prefix, root))
	}
}

// waitSaysWhatAPlainRunDoes makes the change after the first look of a wait that has time for only one more.
func (f *farTree) waitSaysWhatAPlainRunDoes(t *testing.T, command string, change func()) {
	t.Helper()
	args := slices.Concat(strings.Fields(command), f.flags)
	wait := f.cli.Background(append(args, "--wait=12s")...)
	wait.Says("waiting: ")
	change()
	want := f.cli.Run(args...)
	wait.Exits(want.Code)
	hasSameWarnings := strings.Count(wait.Output(), "warning: ") == strings.Count(want.Stderr, "warning: ")
	if !strings.Contains(wait.Output(), want.Stdout) || !hasSameWarnings {
		t.Errorf("the wait said\n%s\nand a run without one\n%s%s", wait.Output(), want.Stdout, want.Stderr)
	}
}
