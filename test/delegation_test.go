package test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dnsctl/dnsctl/test/harness"
)

const (
	dev        = "dev.example.com"
	devRecords = "@ 900 SOA ns1.dns.net. hostmaster.dns.net. 1 1h 10m 1w 86400\napi.c1 60 A 192.0.2.10\n"
	devServers = "@ NS ns1.dns.net.\n@ NS ns2.dns.net.\n"
	delegation = "dev NS ns1.dns.net.\ndev NS ns2.dns.net.\n"
	inZone     = "@ NS ns1\n@ NS ns2\nns1 A #.11\nns2 A #.12\n"
	inZoneNS   = "dev NS ns1.dev\ndev NS ns2.dev\n"
	oldZone    = "@ NS old.dns.net.\napi.c1 A 198.51.100.1\n"
)

// tree is an Internet in which dev.example.com is delegated, until a scenario changes it.
type tree struct {
	*harness.Internet
	// provided is the zone as the provider has it.
	provided string
	// anchor is the trust anchor of a signed root.
	anchor string
}

var subnets atomic.Int32

func newTree(t harness.T) *tree {
	n := &tree{Internet: harness.NewInternet(t, int(subnets.Add(1)%250+1))}
	n.Zones[21] = map[string]string{dev: oldZone}
	n.Zones[31] = map[string]string{"other.net": "@ NS lame.dns.net.\n"}
	n.parent(delegation)
	n.zone(devServers)
	return n
}

func (n *tree) parent(records string) {
	n.Zones[harness.Parent1]["example.com"] = harness.ParentZone + records
	n.Zones[harness.Parent2]["example.com"] = harness.ParentZone + records
}

func (n *tree) zone(records string) {
	n.provided = devRecords + records
	n.serve(n.provided)
}

func (n *tree) serve(zone string) {
	n.Zones[harness.Server1], n.Zones[harness.Server2] = map[string]string{dev: zone}, map[string]string{dev: zone}
}

func (n *tree) lame(hosts ...int) {
	for _, host := range hosts {
		n.Zones[host] = n.Zones[31]
	}
}

func (n *tree) silence(hosts ...int) {
	for _, host := range hosts {
		delete(n.Zones, host)
	}
	n.Silent = hosts
}

func (n *tree) signParent(records string) {
	key := harness.NewKey("example.com")
	signed := key.Sign(n.Expand(harness.ParentZone+records), time.Now().AddDate(0, 1, 0))
	n.Zones[harness.Parent1]["example.com"], n.Zones[harness.Parent2]["example.com"] = signed, signed
	n.signAboveParent(key.DS())
}

// signAboveParent signs the root and com, which gets this DS for example.com.
func (n *tree) signAboveParent(ds string) {
	root, com, expiry := harness.NewKey("."), harness.NewKey("com"), time.Now().AddDate(0, 1, 0)
	n.Zones[harness.TLD]["com"] = com.Sign(n.Expand(n.Zones[harness.TLD]["com"]+ds), expiry)
	n.Zones[harness.Root]["."] = root.Sign(n.Expand(n.Zones[harness.Root]["."]+com.DS()), expiry)
	n.anchor = root.DS()
}

// resolver starts a stand-in that asks the zone's server about the zone, and the parent's about the rest.
func (n *tree) resolver(t harness.T) *harness.Resolver {
	return harness.StartResolver(t, n.Addr(53), n.Addr(harness.Server1), n.Addr(harness.Parent1))
}

func (n *tree) signZone(months int) harness.Key {
	key := harness.NewKey(dev)
	n.serve(key.Sign(n.Expand(n.provided), time.Now().AddDate(0, months, 0)))
	return key
}

// signServersNames gives the zone's servers names in a signed zone, host.com.
func (n *tree) signServersNames(months int) harness.Key {
	n.zone("@ NS ns1.host.com.\n@ NS ns2.host.com.\n")
	n.parent("dev NS ns1.host.com.\ndev NS ns2.host.com.\n")
	n.Zones[harness.TLD]["com"] += "host NS old.dns.net.\n"
	key := harness.NewKey("host.com")
	n.Zones[21]["host.com"] = key.Sign(n.Expand("@ NS old.dns.net.\nns1 A #.11\nns2 A #.12\n"), time.Now().AddDate(0, months, 0))
	return key
}

// addUnsignedParents signs the parent, and gives it further servers whose copy is not signed.
func (n *tree) addUnsignedParents(count int) {
	for host := 101; host < 101+count; host++ {
		n.Zones[harness.TLD]["com"] += fmt.Sprintf("example NS s%d.example\ns%[1]d.example A #.%[1]d\n", host)
		n.Zones[host] = map[string]string{"example.com": harness.ParentZone + delegation}
	}
	n.signParent(delegation)
}

// nestServers gives the zone one server, whose lookup needs that of another, and so on. Only the last zone has glue.
func (n *tree) nestServers(depth int) {
	n.zone("@ NS ns.p1.net.\n")
	n.parent("dev NS ns.p1.net.\n")
	served := harness.Server1
	for i := 1; i <= depth; i++ {
		host, server := 100+i, fmt.Sprintf("ns.p%d.net.", i+1)
		glue := ""
		if i == depth {
			server = fmt.Sprintf("g.p%d.net.", i)
			glue = fmt.Sprintf("%s A #.%d\n", server, host)
		}
		n.Zones[harness.TLD]["net"] += fmt.Sprintf("p%d NS %s\n", i, server) + glue
		n.Zones[host] = map[string]string{fmt.Sprintf("p%d.net", i): fmt.Sprintf("@ NS %s\nns A #.%d\n", server, served) + glue}
		served = host
	}
}

func absentServers(zone string, count int) string {
	var records strings.Builder
	for i := range count {
		fmt.Fprintf(&records, "%s NS gone%d.%[1]s.dns.net.\n", zone, i+1)
	}
	return records.String()
}

// secondRegistryServer gives net another server, which has these records for dns.net, the zone of the servers' names.
func (n *tree) secondRegistryServer(records string) {
	n.Zones[harness.Root]["."] += "net NS b.tld.net.\nb.tld.net. A #.7\n"
	// CoreDNS gives no glue for a name outside the delegated zone, so without this the way to com would depend on net too.
	n.Zones[harness.Root]["."] += "com NS a.tld.com.\na.tld.com. A #.3\n"
	n.Zones[7] = map[string]string{"net": "@ NS a.tld\na.tld A #.3\n" + records}
}

func (n *tree) cli(t harness.T, dir string) harness.CLI {
	harness.WriteFile(t, filepath.Join(dir, "provider", dev+".zone"), n.Expand(n.provided))
	return harness.CLI{T: t, Dir: dir, Env: []string{"DNSCTL_PROVIDER=coredns+file://provider"}}
}

// reach is how many resolvers get the provider's answer.
type reach int

const (
	all reach = iota
	some
	none
)

type scenario struct {
	name   string
	change func(*tree)
	reach  reach
	// want is "ID STATUS: TEXT". Any other check that is not named passes or is skipped.
	want []string
}

func scenarios() []scenario {
	return []scenario{
		{"healthy", func(*tree) {}, all,
			[]string{"delegation pass: ", "nameservers pass: ", "dnssec pass: ", "negative-ttl pass: 15m (900 s)"}},
		{"order, case and final dots", func(n *tree) { n.parent("DEV NS NS2.dns.NET.\ndev.example.com. NS Ns1.Dns.Net.\n") }, all, nil},
		{"servers inside the zone", func(n *tree) { n.zone(inZone); n.parent(inZoneNS + "ns1.dev A #.11\nns2.dev A #.12\n") }, all, nil},
		{"the same servers under other names", func(n *tree) { n.parent("dev NS x\ndev NS y\nx A #.11\ny A #.12\n") }, all, nil},
		{"the parent's servers have the zone too", func(n *tree) {
			n.zone("@ NS a.example.com.\n@ NS b.example.com.\n")
			n.parent("dev NS a\ndev NS b\n")
			n.Zones[harness.Parent1][dev], n.Zones[harness.Parent2][dev] = n.provided, n.provided
		}, all, nil},
		{"and no NS set for it", func(n *tree) {
			n.zone("@ NS a.example.com.\n@ NS b.example.com.\n")
			n.parent("")
			n.Zones[harness.Parent1][dev], n.Zones[harness.Parent2][dev] = n.provided, n.provided
		}, all, []string{"delegation warn: works only while"}},
		{"one of two servers delegated", func(n *tree) { n.parent("dev NS ns1.dns.net.\n") }, all,
			[]string{"delegation warn: leaves out ns2.dns.net"}},
		{"one lame server", func(n *tree) { n.lame(harness.Server2) }, all, []string{"nameservers warn: ns2.dns.net is lame"}},
		{"one silent server", func(n *tree) { n.silence(harness.Server2) }, all, []string{"nameservers warn: ns2.dns.net is silent"}},
		{"one lame parent", func(n *tree) { n.lame(harness.Parent2) }, all, []string{"delegation warn: b.example.com"}},
		{"a server's name is a CNAME", func(n *tree) {
			n.Zones[harness.Hosting]["dns.net"] += "alias CNAME ns2\n"
			n.zone("@ NS ns1.dns.net.\n@ NS alias.dns.net.\n")
			n.parent("dev NS ns1.dns.net.\ndev NS alias.dns.net.\n")
		}, all, []string{"nameservers warn: alias.dns.net is a CNAME"}},
		{"one dead glue address", func(n *tree) { n.zone(inZone); n.parent(inZoneNS + "ns1.dev A #.11\nns2.dev A #.31\n") }, all,
			[]string{"nameservers warn: bad glue for ns2.dev.example.com"}},
		{"a current copy on the parent's servers", func(n *tree) { n.Zones[harness.Parent1][dev] = n.provided }, all,
			[]string{"delegation warn: answers from a copy"}},
		{"a lame extra in the zone's own NS set", func(n *tree) { n.serve(n.provided + "@ NS lame.dns.net.\n") }, all,
			[]string{"nameservers warn: names lame.dns.net"}},
		{"servers on another serial", func(n *tree) { n.serve(strings.Replace(n.provided, " 1 1h", " 77 1h", 1)) }, all,
			[]string{"nameservers warn: and the provider 1"}},
		{"signed", func(n *tree) { n.signParent(delegation + n.signZone(1).DS()) }, all, []string{"dnssec pass: "}},
		{"a stale DS beside a good one", func(n *tree) {
			n.signParent(delegation + harness.NewKey(dev).DS() + n.signZone(1).DS())
		}, all, nil},
		{"the servers' names are in a signed zone", func(n *tree) { n.signAboveParent(n.signServersNames(1).DS()) }, all,
			[]string{"dnssec pass: "}},
		{"whose signatures have expired", func(n *tree) { n.signAboveParent(n.signServersNames(-1).DS()) }, all,
			[]string{"dnssec warn: some resolvers cannot use a name server", "dnssec warn: reject host.com", "dnssec warn: expired"}},
		{"whose DS is stale", func(n *tree) { n.signServersNames(1); n.signAboveParent(harness.NewKey("host.com").DS()) }, all,
			[]string{"dnssec warn: some resolvers cannot use a name server", "dnssec warn: remove the DS set of host.com"}},
		{"a leftover DS in an unsigned parent", func(n *tree) { n.parent(delegation + harness.NewKey(dev).DS()) }, all,
			[]string{"dnssec warn: does no harm only because a zone above it is unsigned"}},
		{"a lame extra in the parent's NS set", func(n *tree) { n.parent(delegation + "dev NS lame.dns.net.\n") }, all,
			[]string{"delegation warn: also names lame.dns.net, which does not serve"}},
		{"a secondary that only the parent lists", func(n *tree) {
			n.parent(delegation + "dev NS old.dns.net.\n")
			n.Zones[21][dev] = n.provided
		}, all, []string{"delegation warn: has a copy of dev.example.com that is current now"}},
		{"a hidden primary", func(n *tree) { n.zone("@ NS down.dns.net.\n") }, all,
			[]string{"delegation warn: inside dev.example.com, set the NS set to ns1.dns.net", "nameservers warn: down.dns.net is lame"}},
		{"a server inside the zone has no address there", func(n *tree) {
			n.zone(inZone)
			n.parent(inZoneNS + "ns1.dev A #.11\nns2.dev A #.12\n")
			n.serve(strings.Replace(n.provided, "ns2 A #.12\n", "", 1))
		}, all, []string{"nameservers warn: no address for its server ns2.dev.example.com"}},
		{"signed with no DS", func(n *tree) { n.signZone(1); n.signParent(delegation) }, all, nil},

		{"no delegation", func(n *tree) { n.parent("") }, none,
			[]string{
				"delegation fail: example.com has no delegation for dev.example.com",
				"delegation fail: dev.example.com. 300 IN NS ns2.dns.net.",
			}},
		{"hidden by a wildcard", func(n *tree) { n.parent("* A 198.51.100.1\n") }, none, []string{"delegation fail: a wildcard"}},
		{"hidden by a wildcard CNAME", func(n *tree) { n.parent("* CNAME example.com.\n") }, none,
			[]string{"delegation fail: a wildcard"}},
		{"an old zone that still answers", func(n *tree) { n.parent("dev NS old.dns.net.\n") }, none,
			[]string{
				"delegation fail: points at another zone called dev.example.com\n" +
					"expected  ns1.dns.net, ns2.dns.net\nseen      old.dns.net  (at a.example.com",
				"nameservers pass: ",
			}},
		{"an old zone that is gone", func(n *tree) { n.parent("dev NS lame.dns.net.\n") }, none,
			[]string{"delegation fail: which do not serve"}},
		{"an old zone on the parent's servers", func(n *tree) {
			n.Zones[harness.Parent1][dev], n.Zones[harness.Parent2][dev] = oldZone, oldZone
		}, none, []string{"delegation fail: hold another zone"}},
		{"a partly old NS set", func(n *tree) { n.parent(delegation + "dev NS old.dns.net.\n") }, some,
			[]string{"delegation fail: partly old: it also names old.dns.net"}},
		{"a forgotten final dot", func(n *tree) { n.parent("dev NS ns1.dns.net\n") }, none, []string{"delegation fail: do not resolve"}},
		{"the parent's servers disagree", func(n *tree) { n.Zones[harness.Parent2]["example.com"] = harness.ParentZone }, some,
			[]string{"delegation fail: disagree", "delegation fail: no NS set  (at b.example.com"}},
		{"a parent server that only the parent lists", func(n *tree) {
			n.parent(delegation + "@ NS c\nc A #.7\n")
			n.Zones[7] = map[string]string{"example.com": harness.ParentZone}
		}, some, []string{"delegation fail: no NS set  (at c.example.com"}},
		{"the zone's own NS set is old", func(n *tree) { n.serve(devRecords + "@ NS old.dns.net.\n") }, some,
			[]string{"nameservers fail: sends resolvers to old.dns.net"}},
		{"all servers lame", func(n *tree) { n.lame(harness.Server1, harness.Server2) }, none,
			[]string{"nameservers fail: lame", "nameservers fail: answers REFUSED"}},
		{"all servers silent", func(n *tree) { n.silence(harness.Server1, harness.Server2) }, none, []string{"nameservers fail: silent"}},
		{"a server with an old copy of the parent", func(n *tree) {
			n.Zones[harness.Server2] = map[string]string{"example.com": harness.ParentZone}
		}, some, []string{"nameservers fail: ns2.dns.net tells resolvers that dev.example.com does not exist"}},
		{"servers that do not resolve", func(n *tree) { n.zone("@ NS nowhere.dns.net.\n"); n.parent("dev NS nowhere.dns.net.\n") }, none,
			[]string{"nameservers fail: do not resolve"}},
		{"servers in a loop", func(n *tree) {
			n.Zones[harness.TLD]["net"] += "ping NS ns.pong.com.\n"
			n.Zones[harness.TLD]["com"] += "pong NS ns.ping.net.\n"
			n.zone("@ NS ns.ping.net.\n")
			n.parent("dev NS ns.ping.net.\n")
		}, none, []string{"nameservers fail: only be found through itself"}},
		{"no glue", func(n *tree) { n.zone(inZone); n.parent(inZoneNS) }, none,
			[]string{"nameservers fail: no glue", "nameservers fail: ns1.dev.example.com. 300 IN A 127.0."}},
		{"dead glue", func(n *tree) { n.zone(inZone); n.parent(inZoneNS + "ns1.dev A #.31\nns2.dev A #.31\n") }, none,
			[]string{"nameservers fail: bad glue"}},
		{"glue to an old server", func(n *tree) { n.zone(inZone); n.parent(inZoneNS + "ns1.dev A #.11\nns2.dev A #.21\n") }, some,
			[]string{"nameservers fail: leads to another server"}},
		{"the parent is not registered", func(n *tree) { n.Zones[harness.TLD]["com"] = "@ NS tld.dns.net.\n" }, none,
			[]string{"delegation fail: the chain breaks above dev.example.com: com has no delegation for example.com"}},
		{"the parent is lame", func(n *tree) { n.lame(harness.Parent1, harness.Parent2) }, none,
			[]string{"delegation fail: no server of example.com serves it"}},
		{"the parent is silent", func(n *tree) { n.silence(harness.Parent1, harness.Parent2) }, none,
			[]string{"delegation unknown: no server of example.com could be asked"}},
		{"a DNAME in the parent", func(n *tree) { n.parent("dev DNAME dns.net.\n") }, none,
			[]string{"delegation fail: its DNAME at dev.example.com", "delegation fail: remove the DNAME at dev.example.com, and add"}},
		{"the hosts' zone disagrees with itself", func(n *tree) {
			n.zone("@ NS ns1.dns.net.\n")
			n.parent("dev NS ns1.dns.net.\n")
			n.Zones[harness.TLD]["net"] += "dns NS other.dns\nother.dns A #.7\n"
			n.Zones[7] = map[string]string{"dns.net": strings.Replace(n.Zones[harness.Hosting]["dns.net"], "#.11", "#.31", 1)}
		}, some, []string{"nameservers fail: servers disagree about the address of ns1.dns.net"}},
		{"one server of the registry lacks the hosts' zone", func(n *tree) { n.secondRegistryServer("") }, some,
			[]string{"nameservers fail: none, as net says that it does not exist", "nameservers fail: whoever runs net, that b.tld.net"}},
		{"one has no glue for it", func(n *tree) { n.secondRegistryServer("dns NS ns.dns\n") }, some,
			[]string{"nameservers fail: ns.dns.net does not resolve"}},
		{"one has silent glue for it", func(n *tree) { n.secondRegistryServer("dns NS ns.dns\nns.dns A #.40\n"); n.silence(40) }, some,
			[]string{"nameservers unknown: servers that could not be asked"}},
		{"one has silent glue for the parent", func(n *tree) {
			n.Zones[harness.Root]["."] += "com NS b.tld.com.\nb.tld.com. A #.7\n"
			n.Zones[7] = map[string]string{"com": "@ NS tld.dns.net.\nexample NS a.example\na.example A #.40\n"}
			n.silence(40)
		}, some, []string{"delegation unknown: the servers of com disagree about example.com"}},
		{"a stale DS at the sixth server of the parent", func(n *tree) {
			var servers string
			for host := 101; host <= 104; host++ {
				servers += fmt.Sprintf("example NS s%d.example\ns%[1]d.example A #.%[1]d\n", host)
			}
			n.Zones[harness.TLD]["com"] += servers
			key, expiry := harness.NewKey("example.com"), time.Now().AddDate(0, 1, 0)
			current := key.Sign(n.Expand(harness.ParentZone+delegation+n.signZone(1).DS()), expiry)
			for _, host := range []int{harness.Parent1, harness.Parent2, 101, 102, 103} {
				n.Zones[host] = map[string]string{"example.com": current}
			}
			stale := key.Sign(n.Expand(harness.ParentZone+delegation+harness.NewKey(dev).DS()), expiry)
			n.Zones[104] = map[string]string{"example.com": stale}
			n.signAboveParent(key.DS())
		}, some, []string{"dnssec fail: matches none"}},
		{"a CNAME in the parent", func(n *tree) { n.parent("dev CNAME a\n") }, none, []string{"delegation fail: replace the CNAME"}},
		{"a second address with the old zone", func(n *tree) { n.Zones[harness.Hosting]["dns.net"] += "ns2 A #.21\n" }, some,
			[]string{"nameservers fail: answers from another zone"}},
		{"the served zone has old addresses", func(n *tree) {
			n.zone(inZone)
			n.parent(inZoneNS + "ns1.dev A #.11\nns2.dev A #.12\n")
			n.serve(strings.Replace(n.provided, "#.12", "#.21", 1))
		}, some, []string{"nameservers fail: other addresses for ns2.dev.example.com"}},
		{"a stale DS for the parent", func(n *tree) { n.signAboveParent(harness.NewKey("example.com").DS()) }, none,
			[]string{"dnssec fail: the chain breaks above dev.example.com: validating resolvers reject example.com"}},
		{"one server unsigned", func(n *tree) {
			n.signParent(delegation + n.signZone(1).DS())
			n.Zones[harness.Server2][dev] = n.provided
		}, all, []string{"dnssec warn: have to try another server", "dnssec warn: serve the same signed zone"}},
		{"and only that one in the NS set", func(n *tree) {
			n.signParent("dev NS ns2.dns.net.\n" + n.signZone(1).DS())
			n.Zones[harness.Server2][dev] = n.provided
		}, some, []string{"delegation warn: ns1.dns.net", "dnssec fail: serve the same signed zone"}},
		{"one server expired", func(n *tree) {
			key := n.signZone(1)
			n.signParent(delegation + key.DS())
			n.Zones[harness.Server2][dev] = key.Sign(n.Expand(n.provided), time.Now().AddDate(0, -1, 0))
		}, some, []string{"dnssec fail: may reject dev.example.com", "dnssec fail: serve the same signed zone"}},
		{"two of the parent's servers unsigned", func(n *tree) { n.addUnsignedParents(2) }, all,
			[]string{"dnssec warn: example.com is served without signatures"}},
		{"three of them", func(n *tree) { n.addUnsignedParents(3) }, some, []string{"dnssec fail: serve the same signed zone"}},
		{"an NS set that was edited after signing", func(n *tree) {
			n.signParent(delegation + n.signZone(1).DS())
			n.serve(strings.Replace(n.Zones[harness.Server1][dev], "RRSIG\tNS ", "RRSIG\tMX ", 1))
		}, all, []string{"dnssec warn: once it is asked for the NS set"}},
		{"three servers that each need the next", func(n *tree) { n.nestServers(3) }, all, nil},
		{"five servers that do not exist", func(n *tree) { n.parent(delegation + absentServers("dev", 5)) }, all,
			[]string{"delegation warn: gone1.dev.dns.net"}},
		{"six of them", func(n *tree) { n.parent(delegation + absentServers("dev", 6)) }, some,
			[]string{"delegation warn: gone1.dev.dns.net", "nameservers fail: 6 name servers on the way to dev.example.com"}},
		{"three of them, and three for the parent", func(n *tree) {
			n.parent(delegation + absentServers("dev", 3))
			n.Zones[harness.Hosting]["dns.net"] += "parent A #.4\n"
			n.Zones[harness.TLD]["com"] = "@ NS tld.dns.net.\nexample NS parent.dns.net.\n" + absentServers("example", 3)
		}, some, []string{"delegation warn: gone1", "nameservers fail: 6 name servers",
			"nameservers fail: \nexample.com: gone1.example.dns.net", "nameservers fail: \ndev.example.com: gone1.dev.dns.net"}},
		{"a stale DS", func(n *tree) { n.signParent(delegation + harness.NewKey(dev).DS()) }, none, []string{"dnssec fail: stale DS"}},
		{"a DS for another key", func(n *tree) { n.signZone(1); n.signParent(delegation + harness.NewKey(dev).DS()) }, none,
			[]string{"dnssec fail: matches none", "dnssec fail: replace it with\n  dev.example.com. 300 IN DS "}},
		{"expired signatures", func(n *tree) { n.signParent(delegation + n.signZone(-1).DS()) }, none, []string{"dnssec fail: expired"}},
	}
}

type check struct{ ID, Status, Message, Fix string }

type checksByID map[string]check

// have requires a check to be as "ID STATUS: TEXT" says, and returns the ID.
func (c checksByID) have(t *testing.T, want string) string {
	t.Helper()
	head, text, _ := strings.Cut(want, ": ")
	id, status, _ := strings.Cut(head, " ")
	if got := c[id]; got.Status != status || !strings.Contains(got.Message+"\n"+got.Fix, text) {
		t.Errorf("want %s\n got %+v", want, got)
	}
	return id
}

func validate(cli harness.CLI, flags ...string) (checksByID, int) {
	cli.T.Helper()
	result := cli.Run(append([]string{"validate", "c1." + dev, "-o", "json"}, flags...)...)
	var document struct{ Checks []check }
	if err := json.Unmarshal([]byte(result.Stdout), &document); err != nil || len(document.Checks) != 9 {
		cli.T.Fatalf("%v:\n%s%s", err, result.Stdout, result.Stderr)
	}
	checks := checksByID{}
	for _, c := range document.Checks {
		checks[c.ID] = c
	}
	return checks, result.Code
}

func (s scenario) judge(t *testing.T, checks checksByID, code int) {
	t.Helper()
	named := map[string]bool{"resolver": s.reach != all}
	for _, want := range s.want {
		named[checks.have(t, want)] = true
	}
	for id, got := range checks {
		if !named[id] && got.Status != "pass" && got.Status != "skip" {
			t.Errorf("unexpected: %+v", got)
		}
		isExplained := got.Fix != "" && strings.Contains(got.Message, "\nexpected  ")
		if got.Status == "fail" && !isExplained {
			t.Errorf("a failure lacks what was expected, or the fix: %+v", got)
		}
	}
	if (code == 0) != (s.reach == all) {
		t.Errorf("exit code %d", code)
	}
}

func TestDelegationsOnCoreDNS(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			n, dir := newTree(t), t.TempDir()
			s.change(n)
			flags := n.Start(t, dir)
			resolver := n.resolver(t)
			checks, code := validate(n.cli(t, dir), append(flags, "--resolver", n.Addr(53))...)
			s.judge(t, checks, code)

			// The resolver may hear of the zone once it is delegated, and of nothing below it.
			mayHear := []string{"com.", "example.com."}
			if status := checks["delegation"].Status; status == "pass" || status == "warn" {
				mayHear = append(mayHear, "dev.example.com.")
			}
			if asked := resolver.Asked(); slices.ContainsFunc(asked, func(name string) bool { return !slices.Contains(mayHear, name) }) {
				t.Errorf("the resolver was asked about %s, want only %s", asked, mayHear)
			}
		})
	}
}

func TestCouldNotAskIsNeverWrong(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	tree := n.Start(t, dir)
	good, old, broken, empty := "--resolver="+n.Addr(53), "--resolver="+n.Addr(54), "--resolver="+n.Addr(55), "--resolver="+n.Addr(56)
	for resolver, upstream := range map[int]int{53: harness.Server1, 54: 21, 55: 40, 56: harness.Root} {
		harness.StartResolver(t, n.Addr(resolver), n.Addr(upstream))
	}
	recursiveOnly := []string{tree[0], tree[1], good, "--recursive-only"}
	// Without the tree's flags the root is a closed port.
	for name, c := range map[string]struct {
		flags  []string
		ignore string
		code   int
		want   string
	}{
		"a broken resolver":          {append(tree[:2:2], broken), "", 0, "delegation pass, nameservers pass, resolver warn"},
		"a stale resolver":           {append(tree[:2:2], old), "", 0, "delegation pass, nameservers pass, resolver warn"},
		"only the resolver":          {[]string{good}, "", 0, "delegation warn, nameservers skip, resolver pass"},
		"only the resolver, by flag": {recursiveOnly, "", 0, "delegation warn, nameservers skip, resolver pass"},
		"which sees an old zone":     {[]string{old}, "", 3, "delegation fail, nameservers skip, resolver skip"},
		"which sees no zone":         {[]string{empty}, "", 3, "delegation fail, nameservers skip, resolver skip"},
		"nobody to ask":              {[]string{broken}, "", 1, "delegation unknown, nameservers skip, resolver skip"},
		"nobody to ask, and ignored": {[]string{broken}, "1", 0, "delegation warn, nameservers skip, resolver skip"},
		"a failure that is ignored":  {[]string{old}, "yes", 0, "delegation warn, nameservers skip, resolver skip"},
	} {
		cli := n.cli(t, dir)
		cli.Env = append(cli.Env, "DNS_IGNORE_NS_CHECK="+c.ignore)
		checks, code := validate(cli, c.flags...)
		got := fmt.Sprintf("delegation %s, nameservers %s, resolver %s",
			checks["delegation"].Status, checks["nameservers"].Status, checks["resolver"].Status)
		if code != c.code || got != c.want {
			t.Errorf("%s: exit %d with %s; want exit %d with %s", name, code, got, c.code, c.want)
		}
	}
}

func TestSilenceWithNoWitnessIsUnknown(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.silence(harness.Server1, harness.Server2)
	if checks, code := validate(n.cli(t, dir), n.Start(t, dir)...); code != 1 || checks["nameservers"].Status != "unknown" {
		t.Errorf("exit %d with %+v", code, checks["nameservers"])
	}
}

func TestValidateSaysThatANamedServerIsNotAsked(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.parent(delegation)
	flags, cli := n.Start(t, dir), n.cli(t, dir)
	harness.StartResolver(t, n.Addr(53), n.Addr(harness.Server1))
	command := append([]string{"validate", "c1." + dev, "--resolver", n.Addr(53), "--nameserver", n.Addr(40)}, flags...)
	if said := cli.Exits(0, command...).Stderr; !strings.Contains(said, "--nameserver is not used for "+dev) {
		t.Errorf("dnsctl said\n%s", said)
	}
}

func TestValidateWaitsForTheDelegation(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.parent("")
	flags, cli := n.Start(t, dir), n.cli(t, dir)
	resolver := harness.StartResolver(t, n.Addr(53), n.Addr(harness.Server1))
	command := append([]string{"validate", "c1." + dev, "--resolver", n.Addr(53)}, flags...)

	result := cli.Exits(3, append(command, "--wait=1s")...)
	if !strings.Contains(result.Stdout, "FAIL  delegation: example.com has no delegation") || len(resolver.Asked()) > 0 {
		t.Fatalf("the resolver was asked about %v, and dnsctl printed\n%s", resolver.Asked(), result.Stdout)
	}
	waiting := cli.Background(append(command, "--wait=5m")...)
	waiting.Says("waiting: delegation")
	delegated := n.Expand("@ SOA a h 2 1 1 1 1\n" + harness.ParentZone + delegation)
	for _, host := range []int{harness.Parent1, harness.Parent2} {
		harness.WriteFile(t, filepath.Join(dir, harness.ZoneFile(host, "example.com")), delegated)
	}
	waiting.Exits(0)
}
