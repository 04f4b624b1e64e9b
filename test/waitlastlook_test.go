package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// In these tests it takes a look at every server to find a fault, and then a change at only some servers ends it. A
// last look that let one server speak for those that had agreed would miss that, and so fail a name that resolves.

// passesAfter makes the change after the first look of a wait that has time for only one more.
func (f *farTree) passesAfter(change func()) {
	status := f.cli.Background(append([]string{"status", "c1." + dev, "--wait=12s"}, f.flags...)...)
	status.Says("waiting: ")
	change()
	status.Exits(0)
}

// Resolvers get past two. The third, at the root, is one too many.
func TestAWaitSeesOneOfThreeUnsignedCopiesGetItsSignatures(t *testing.T) {
	t.Parallel()
	const unsignedCopy = 60
	n := newWideTree(t, liveNames, true)
	root := n.comKey.DS()
	for _, zone := range []string{".", "com", "net"} {
		root += n.nsSets[zone] + n.addresses[zone]
	}
	n.Zones[slices.Max(n.hosts["."])] = map[string]string{".": root}
	n.Zones[unsignedCopy] = map[string]string{"example.com": n.provided}
	servers := n.hosts["example.com"]
	far := n.startFar(t, 0)
	far.swap([]int{servers[4], servers[6]}, unsignedCopy)
	far.passesAfter(func() { far.swap(servers[6:7], servers[0]) })
}

// One root gives com only one server. That has just the root zone, so its replies are the same as the sound roots'.
func TestAWaitSeesOneAddressOfAServerStopReferringToItsOwnZone(t *testing.T) {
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
	far.passesAfter(func() { far.swap(only[1:], com[0]) })
}

// One server of com has the parent's DS set early. The parent is then signed at all but one address.
func TestAWaitSeesAParentGetSignedAtMostOfItsServers(t *testing.T) {
	t.Parallel()
	const signedCopy = 60
	n := newWideTree(t, liveNames, false)
	n.addServers(dev, "dns.net", 2)
	n.put("dns.net", n.nsSets["dns.net"]+n.addresses["dns.net"]+n.addresses["example.com"]+n.addresses[dev])
	n.put(dev, soaWith(currentSerial)+n.nsSets[dev]+strings.ReplaceAll(liveNames, ".dev", ""))
	parent := soaWith(currentSerial) + n.nsSets["example.com"] + n.nsSets[dev]
	n.put("example.com", parent)
	n.Zones[signedCopy] = map[string]string{"example.com": n.signed(n.key, parent)}
	n.lagAtTLDFrom(0, n.nsSets["example.com"])
	n.lagAtTLD(n.nsSets["example.com"] + n.key.DS())
	far := n.startFar(t, 0)
	far.passesAfter(func() { far.swap(slices.Delete(slices.Clone(n.hosts["example.com"]), 2, 3), signedCopy) })
}
