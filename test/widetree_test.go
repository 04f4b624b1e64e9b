package test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

// wideTree has example.com on four servers that are named under net. The root, com and net have 13 servers each, and
// the zone is signed from the root down.
type wideTree struct {
	*tree
	// nsSets and addresses have the records of each zone's servers, and hosts the numbers of those addresses.
	nsSets, addresses map[string]string
	hosts             map[string][]int
	lastHost          int
	addressesEach     int
	key, comKey       harness.Key
	// distance is added to every round trip beside an odd server, and to that server's too.
	distance time.Duration
}

// newWideTree gives every server two addresses, as if dnsctl reached it over both versions of IP.
func newWideTree(t harness.T, records string, isDelegated bool) *wideTree {
	return newWideTreeWith(t, 2, records, isDelegated)
}

func newWideTreeWith(t harness.T, addressesEach int, records string, isDelegated bool) *wideTree {
	n := &wideTree{tree: newTree(t), lastHost: 100, addressesEach: addressesEach}
	n.key, n.comKey = harness.NewKey("example.com"), harness.NewKey("com")
	n.nsSets, n.addresses, n.hosts = map[string]string{}, map[string]string{}, map[string][]int{}
	clear(n.Zones)
	n.addServers(".", "root", 13)
	n.addServers("com", "nic.com", 13)
	n.addServers("net", "nic.net", 13)
	n.addServers("dns.net", "dns.net", 4)
	n.addServers("example.com", "dns.net", 4)
	n.provided = soaWith(currentSerial) + n.nsSets["example.com"] + records
	cut := ""
	if isDelegated {
		cut = n.nsSets["example.com"] + n.key.DS()
	}

	own := func(zone string) string { return n.nsSets[zone] + n.addresses[zone] }
	root, com, net := harness.NewKey("."), n.comKey, harness.NewKey("net")
	// Glue is added last, as it has no signatures.
	n.put(".", n.signed(root, own(".")+n.nsSets["com"]+com.DS()+n.nsSets["net"]+net.DS())+n.addresses["com"]+n.addresses["net"])
	n.put("com", n.signed(com, own("com")+cut))
	n.put("net", n.signed(net, own("net")+n.nsSets["dns.net"])+n.addresses["dns.net"])
	n.put("dns.net", own("dns.net")+n.addresses["example.com"])
	n.put("example.com", n.signed(n.key, n.provided))
	return n
}

func (n *wideTree) addServers(zone, domain string, count int) {
	for range count {
		name := fmt.Sprintf("s%d.%s.", n.lastHost+1, domain)
		n.nsSets[zone] += fmt.Sprintf("%s. NS %s\n", strings.TrimSuffix(zone, "."), name)
		for range n.addressesEach {
			n.lastHost++
			n.hosts[zone] = append(n.hosts[zone], n.lastHost)
			n.addresses[zone] += fmt.Sprintf("%s A #.%d\n", name, n.lastHost)
		}
	}
}

func (n *wideTree) signed(key harness.Key, records string) string {
	return key.Sign(n.Expand(records), time.Now().AddDate(0, 1, 0))
}

func (n *wideTree) put(zone, text string) {
	for _, host := range n.hosts[zone] {
		n.Zones[host] = map[string]string{zone: text}
	}
}

const currentSerial = 2

func soaWith(serial int) string {
	return fmt.Sprintf("@ SOA ns.dns.net. hostmaster.dns.net. %d 1h 10m 1w 60\n", serial)
}

// version returns a signed copy of example.com with these records.
func (n *wideTree) version(serial int, records string) map[string]string {
	return map[string]string{"example.com": n.signed(n.key, soaWith(serial)+n.nsSets["example.com"]+records)}
}

// lag gives the zone's last address a copy without its records.
func (n *wideTree) lag(serial int) { n.Zones[n.lastHost] = n.version(serial, "") }

// lagAtTLD gives the last address of com these records in place of the delegation.
func (n *wideTree) lagAtTLD(cut string) { n.lagAtTLDFrom(len(n.hosts["com"])-1, cut) }

// lagAtTLDFrom does so from the address with this index on.
func (n *wideTree) lagAtTLDFrom(first int, cut string) {
	com := n.versionOfTLD(cut)
	for _, host := range n.hosts["com"][first:] {
		n.Zones[host] = com
	}
}

// versionOfTLD returns a signed copy of com with these records in place of the delegation.
func (n *wideTree) versionOfTLD(cut string) map[string]string {
	return map[string]string{"com": n.signed(n.comKey, n.nsSets["com"]+n.addresses["com"]+cut)}
}

// oldDelegation has the DS of a key that the zone no longer has.
func (n *wideTree) oldDelegation() string {
	return n.nsSets["example.com"] + harness.NewKey("example.com").DS()
}

// lagAtHosting takes the addresses of the zone's servers from the last address of the zone that names them.
func (n *wideTree) lagAtHosting() {
	n.Zones[slices.Max(n.hosts["dns.net"])] = map[string]string{"dns.net": n.nsSets["dns.net"] + n.addresses["dns.net"]}
}

// lagAtOtherTLD takes the delegation of that zone from the last address of net.
func (n *wideTree) lagAtOtherTLD() {
	n.Zones[slices.Max(n.hosts["net"])] = map[string]string{"net": n.nsSets["net"] + n.addresses["net"]}
}

// makeLame has the zone's servers serve another zone in its place.
func (n *wideTree) makeLame() {
	for _, host := range n.hosts["example.com"] {
		n.Zones[host] = map[string]string{"example.org": "@ NS ns.dns.net.\n"}
	}
}

// startFar gives the command no provider. The zone's file is in the directory "zones".
func (n *wideTree) startFar(t testing.TB, delay time.Duration, silent ...int) *farTree {
	far := startFar(t, n.tree, delay, silent...)
	far.cli.Env = nil
	hints := "$TTL 300\n" + strings.ReplaceAll(n.nsSets["."]+n.addresses["."], "#.", n.Prefix+".")
	harness.WriteFile(t, filepath.Join(far.cli.Dir, "root.hints"), hints)
	harness.WriteFile(t, filepath.Join(far.cli.Dir, "zones", "example.com.zone"), n.Expand(n.provided))
	writeSpec(t, far.cli.Dir, "target: 192.0.2.10", "")
	return far
}

// startFarWithOdd has one host give the replies of odd, and its own where that returns nil. It is nearer than the others.
func (n *wideTree) startFarWithOdd(t testing.TB, host int, odd func(query *dns.Msg) *dns.Msg, silent ...int) *farTree {
	const behind = 99
	n.Zones[behind] = n.Zones[host]
	delete(n.Zones, host)
	far := n.startFar(t, n.distance+10*time.Millisecond, silent...)
	harness.ServeDNS(t, fmt.Sprintf("%s.%d:%d", n.Prefix, host, far.port), func(w dns.ResponseWriter, query *dns.Msg) {
		time.Sleep(n.distance)
		if reply := odd(query); reply != nil {
			_ = w.WriteMsg(reply)
		} else if reply, err := dns.Exchange(query, n.Addr(behind)); err == nil {
			_ = w.WriteMsg(reply)
		}
	})
	return far
}

// strayReply is as good as none, since dnsctl passes over a reply with another ID.
func strayReply(query *dns.Msg) *dns.Msg {
	stray := new(dns.Msg).SetReply(query)
	stray.Id++
	return stray
}

func toAnotherQuestion(query *dns.Msg) *dns.Msg {
	reply := emptyReply(query)
	reply.Question = []dns.Question{{Name: "another.example.", Qtype: dns.TypeA, Qclass: dns.ClassINET}}
	return reply
}

func emptyReply(query *dns.Msg) *dns.Msg {
	empty := new(dns.Msg).SetReply(query)
	empty.Authoritative = true
	return empty
}

const (
	liveNames        = "api.c1.dev A 192.0.2.10\napi.internal.c1.dev A 192.0.2.11\n"
	placeholderNames = "api.c1.dev A 203.0.113.123\napi.internal.c1.dev A 203.0.113.123\n"
)
