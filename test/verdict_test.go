package test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

// writeSpec writes c1.yaml, with a cluster that has no internal name unless api gives it one.
func writeSpec(t harness.T, dir, api, rest string) {
	const spec = "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c1.%s}, spec: {api: {internalName: none, %s}, %s}}"
	harness.WriteFile(t, filepath.Join(dir, "c1.yaml"), fmt.Sprintf(spec, dev, api, rest))
}

func TestEveryFormOfStatusJudgesTheChain(t *testing.T) {
	t.Parallel()
	for want, change := range map[string]func(*tree){
		"no glue":       func(n *tree) { n.zone(inZone); n.parent(inZoneNS) },
		"stale DS":      func(n *tree) { n.signParent(delegation + harness.NewKey(dev).DS()) },
		"no delegation": func(n *tree) { n.parent("") },
	} {
		n, dir := newTree(t), t.TempDir()
		change(n)
		flags, cli := n.Start(t, dir), n.cli(t, dir)
		writeSpec(t, dir, "target: 192.0.2.10", "")
		_, text := states(cli, 3, append(flags, "-f", "c1.yaml")...)
		mentions(t, text, `"missing"`, want, `\nexpected  `)
		if got, _ := states(harness.CLI{T: t, Dir: dir}, 3, append(flags, "c1."+dev)...); !strings.Contains(got, "api A missing") {
			t.Errorf("%s, by name: %s", want, got)
		}
		waited := cli.Exits(3, append(flags, "apply", "-f", "c1.yaml", "--yes", "--wait=1ms")...).Stdout
		mentions(t, waited, "Not served", want)
	}
}

func TestACNAMEIsFollowedToAnAddress(t *testing.T) {
	t.Parallel()
	long := "c0 CNAME ns1.dns.net.\n"
	for i := range 11 {
		long += fmt.Sprintf("c%d CNAME c%d\n", i+1, i)
	}
	for target, c := range map[string]struct {
		code int
		want string
	}{
		"ns1.dns.net":        {0, `"live"`},
		"there." + dev:       {0, `"live"`},
		"six." + dev:         {0, `"live"`},
		"typo." + dev:        {3, "typo.dev.example.com does not exist"},
		"typo.dns.net":       {3, "typo.dns.net does not exist"},
		"held." + dev:        {3, "to a placeholder"},
		"split.example.com":  {3, "gone.dns.net does not exist"},
		"half.example.com":   {3, "servers disagree about half.example.com"},
		"text." + dev:        {3, "text.dev.example.com has no address"},
		"c9.dns.net":         {0, `"live"`},
		"c10.dns.net":        {3, "more than the 11 CNAMEs"},
		"back.dns.net":       {3, "make a loop"},
		"x.lame.dns.net":     {3, "no server of lame.dns.net serves it"},
		"x.dark.dns.net":     {0, "x.dark.dns.net could not be asked about"},
		"intranet.other.net": {0, "only this machine's resolver knows intranet.other.net"},
	} {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			n, dir := newTree(t), t.TempDir()
			n.zone(devServers + "there A 192.0.2.7\nsix AAAA 2001:db8::7\ntext TXT x\nheld A 203.0.113.123\n")
			n.Zones[harness.Parent1]["example.com"] += "split CNAME ns1.dns.net.\nhalf A 192.0.2.8\n"
			n.Zones[harness.Parent2]["example.com"] += "split CNAME gone.dns.net.\n"
			n.provided = strings.Replace(n.provided, "A 192.0.2.10", "CNAME "+target+".", 1)
			n.serve(n.provided)
			n.Zones[harness.Hosting]["dns.net"] += long + "back CNAME api.c1." + dev + ".\nlame NS old\ndark NS down\n"
			n.Zones[31]["other.net"] += "intranet A 10.0.0.1\n"
			n.Silent = []int{40}
			flags, cli := n.Start(t, dir), n.cli(t, dir)
			resolver := harness.StartResolver(t, n.Addr(53), n.Addr(31))
			writeSpec(t, dir, "target: "+target, "")
			flags = append(flags, "-f", "c1.yaml", "--resolver", n.Addr(53))

			_, text := states(cli, c.code, flags...)
			mentions(t, text, c.want)
			_, text = states(cli, c.code, append(flags, "--nameserver", n.Addr(harness.Server1))...)
			mentions(t, text, c.want)
			// A write is served once resolvers get an address, even a placeholder.
			if target != "held."+dev {
				cli.Exits(c.code, append(flags, "apply", "--yes", "--adopt", "--wait=1ms")...)
			}
			// The record is not dnsctl's, and so no concern of a removal.
			cli.Exits(0, append(flags, "delete", "--yes", "--wait=1m")...)
			if slices.ContainsFunc(resolver.Asked(), func(name string) bool { return strings.HasSuffix(name, dev+".") }) {
				t.Errorf("the resolver was asked about %v", resolver.Asked())
			}
		})
	}
}

func TestALeftoverPlaceholderOfTheOtherFamily(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.zone(devServers + "six.c1 AAAA 2001:db8::1\nsix.c1 10 A 203.0.113.123\n")
	flags := n.Start(t, dir)
	writeSpec(t, dir, "ipFamilies: [IPv6], publicName: six.c1."+dev, "")
	if got, _ := states(n.cli(t, dir), 3, append(flags, "-f", "c1.yaml")...); got != "six A placeholder, six AAAA live" {
		t.Errorf("got %s", got)
	}
}

func TestAPrivateZoneIsAskedAtTheSpecsServers(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	flags, cli := append(n.Start(t, dir), "-f", "c1.yaml"), n.cli(t, dir)
	for hosts, c := range map[[2]int]struct {
		status, validate int
		want             string
	}{
		{harness.Server1, harness.Server2}: {0, 0, `"live"`},
		{harness.Server1, 40}:              {0, 0, "refuses the connection, so lookups may be slow"},
		{31, 40}:                           {3, 3, "no server of the zone answers"},
		{harness.Server1, 21}:              {3, 0, `"propagating"`},
	} {
		servers := fmt.Sprintf("{a.dns.net: [%s.%d], b.dns.net: [%[1]s.%[3]d]}", n.Prefix, hosts[0], hosts[1])
		writeSpec(t, dir, "target: 192.0.2.10", "zone: {private: true, nameServers: "+servers+"}")
		_, text := states(cli, c.status, flags...)
		mentions(t, text, c.want)
		cli.Exits(c.validate, append(flags, "validate")...)
	}
}

func TestAPrivateZoneWithNoServerIsJudgedByWhatIsStored(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.zone(devServers + "* A 198.51.100.1\nsound.c1 CNAME api.c1\ntypo.c1 CNAME nothing.c1\nfar.c1 CNAME lb.corp.internal.\n")
	cli := n.cli(t, dir)
	private := "zone: {private: true}"

	writeSpec(t, dir, "publicName: sound.c1."+dev, private)
	mentions(t, cli.Exits(0, "status", "-f", "c1.yaml").Stdout, "stored  sound.c1", "1 of 1 stored.")
	mentions(t, cli.Exits(0, "apply", "-f", "c1.yaml", "--yes", "--wait=1m").Stdout, "Stored c1.")
	writeSpec(t, dir, "publicName: typo.c1."+dev, private)
	mentions(t, cli.Exits(3, "status", "-f", "c1.yaml").Stdout, "wrong", "nothing.c1.dev.example.com does not exist")
	writeSpec(t, dir, "publicName: far.c1."+dev, private)
	mentions(t, cli.Exits(0, "status", "-f", "c1.yaml").Stderr, "lb.corp.internal could not be asked about")

	// A conflict keeps the planner from placing this name, and the wildcard above the cluster is not its answer.
	writeSpec(t, dir, "publicName: x.c1."+dev, private+", owner: a")
	cli.Exits(0, "precreate", "-f", "c1.yaml")
	writeSpec(t, dir, "publicName: absent.c1."+dev, private+", owner: b")
	if got, _ := states(cli, 3, "-f", "c1.yaml"); got != "absent A missing" {
		t.Errorf("with another owner: %s", got)
	}
}

func TestCertificates(t *testing.T) {
	t.Parallel()
	// Its certificate is for example.com and *.example.com.
	server := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	port := got(url.Parse(server.URL)).Port()
	n, dir := newTree(t), t.TempDir()
	n.SingleParent()
	n.Zones[harness.Parent1]["example.com"] += "k8s A 127.0.0.1\nk8s.c1 CNAME k8s\ndown A #.40\n"
	flags, cli := append(n.Start(t, dir), "status", "-f", "c1.yaml"), harness.CLI{T: t, Dir: dir}
	for name, c := range map[string]struct {
		code int
		want string
	}{
		"k8s.example.com":    {0, "1 of 1 live"},
		"k8s.c1.example.com": {3, "whose certificate is for other names"},
		"down.example.com":   {1, "could not be read"},
	} {
		writeSpec(t, dir, "publicName: "+name, "")
		cli.Exits(0, flags...)
		mentions(t, cli.Exits(c.code, append(flags, "--tls="+port)...).Stdout, c.want)
	}
	writeSpec(t, dir, "publicName: none", "placeholders: [k8s.example.com]")
	mentions(t, cli.Exits(1, append(flags, "--tls")...).Stderr, "no certificate was checked")
	mentions(t, cli.Exits(1, append(flags, "--tls=0")...).Stderr, "--tls must be a port")
}

func TestTheRegistrarIsNamed(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.Zones[harness.Root]["."] += "uk NS tld.dns.net.\n"
	n.Zones[harness.TLD]["uk"] = "@ NS tld.dns.net.\nother.co NS old.dns.net.\n"
	flags := n.Start(t, dir)
	for zone, want := range map[string]string{
		"other.co.uk":       "at the registrar of other.co.uk, set its name servers to",
		"example.co.uk":     "at the registrar of example.co.uk, set its name servers to",
		"dev.example.co.uk": "register example.co.uk, or set its name servers at its registrar; then, in example.co.uk, add",
	} {
		harness.WriteFile(t, filepath.Join(dir, zone, zone+".zone"), n.Expand(devServers))
		cli := harness.CLI{T: t, Dir: dir, Env: []string{"DNSCTL_PROVIDER=coredns+file://" + zone}}
		mentions(t, cli.Exits(3, append(flags, "validate", "c1."+zone)...).Stdout, want)
	}
}

// proxy stands at a host's address, and lets change alter each reply of the server behind it.
func (n *tree) proxy(t *testing.T, host, behind int, change func(query, reply *dns.Msg)) {
	harness.ServeDNS(t, n.Addr(host), func(w dns.ResponseWriter, query *dns.Msg) {
		if reply, err := dns.Exchange(query, n.Addr(behind)); err == nil {
			change(query, reply)
			_ = w.WriteMsg(reply)
		}
	})
}

// move serves a host's zones at host 60, to make room for a proxy.
func (n *tree) move(from int) {
	n.Zones[60] = n.Zones[from]
	delete(n.Zones, from)
}

func TestCompactDenialIsNoWildcard(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.SingleParent()
	n.move(harness.Parent1)
	flags := n.Start(t, dir)
	n.proxy(t, harness.Parent1, 60, func(_, reply *dns.Msg) { reply.Rcode = dns.RcodeSuccess })
	checks, _ := validate(n.cli(t, dir), flags...)
	if headline, _, _ := strings.Cut(checks["delegation"].Message, "\n"); headline != "example.com has no delegation for "+dev {
		t.Errorf("got %+v", checks["delegation"])
	}
}

func TestANetworkThatSendsAllDNSToItsResolver(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.move(harness.Root)
	flags := append(n.Start(t, dir), "--resolver", n.Addr(53))
	n.resolver(t)
	// BIND answers a query without recursion from its cache, which here has a referral.
	n.proxy(t, harness.Root, 60, func(_, reply *dns.Msg) { reply.RecursionAvailable = true })
	checks, code := validate(n.cli(t, dir), flags...)
	if code != 0 || !strings.Contains(checks["delegation"].Message, "offers recursion") {
		t.Errorf("exit %d with %+v", code, checks["delegation"])
	}
	writeSpec(t, dir, "target: 192.0.2.10", "")
	states(n.cli(t, dir), 0, append(flags, "-f", "c1.yaml")...)
	states(harness.CLI{T: t, Dir: dir}, 0, append(flags, "-f", "c1.yaml")...)
}

func TestTheResolverAsAWitness(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	flags, cli := n.Start(t, dir), n.cli(t, dir)

	harness.StartResolver(t, n.Addr(53), n.Addr(31), n.Addr(harness.Parent1))
	checks, code := validate(cli, "--resolver", n.Addr(53))
	if code != 3 || !strings.Contains(checks["delegation"].Message, "the delegation is lame") {
		t.Errorf("a resolver that fails only for the zone: exit %d with %+v", code, checks["delegation"])
	}

	var soaQueries atomic.Int32
	n.proxy(t, 54, harness.Server1, func(query, reply *dns.Msg) {
		reply.RecursionAvailable = true
		if question := query.Question[0]; question.Name == dev+"." && question.Qtype == dns.TypeSOA && soaQueries.Add(1) == 1 {
			reply.Rcode, reply.Answer = dns.RcodeServerFailure, nil
		}
	})
	checks, code = validate(cli, append(flags, "--resolver", n.Addr(54))...)
	if code != 0 || checks["dnssec"].Status != "pass" || !strings.Contains(checks["resolver"].Message, "SERVFAIL once") {
		t.Errorf("one SERVFAIL: exit %d with %+v", code, checks)
	}
}

func TestBadRepliesEndInAFindingThatNamesTheCause(t *testing.T) {
	t.Parallel()
	many := func(format string) (records []dns.RR) {
		for i := range 200 {
			records = append(records, got(dns.NewRR(fmt.Sprintf(format, i))))
		}
		return records
	}
	for want, change := range map[string]func(query, reply *dns.Msg){
		"makes a loop": func(_, reply *dns.Msg) {
			reply.Authoritative, reply.Answer, reply.Ns = false, nil, []dns.RR{got(dns.NewRR("com. NS tld.dns.net."))}
		},
		"replies to another question": func(_, reply *dns.Msg) { reply.Question[0].Name = "other." },
		"names 200 servers":           func(_, reply *dns.Msg) { reply.Ns = many(dev + ". NS n%d.dns.net.") },
		"nor proves that there is none": func(query, reply *dns.Msg) {
			if query.Question[0].Qtype == dns.TypeDS {
				reply.Ns = nil
			}
		},
		"it has 200 keys": func(query, reply *dns.Msg) {
			if query.Question[0].Qtype == dns.TypeDNSKEY {
				reply.Answer = many("example.com. DNSKEY 256 3 15 %04d" + strings.Repeat("A", 39) + "=")
			}
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			n, dir := newTree(t), t.TempDir()
			n.signParent(delegation)
			n.move(harness.Parent1)
			delete(n.Zones, harness.Parent2)
			flags, cli := n.Start(t, dir), n.cli(t, dir)
			n.proxy(t, harness.Parent1, 60, change)
			for _, command := range []string{"validate", "status"} {
				result := cli.Run(append(flags, command, "c1."+dev, "--api-target=192.0.2.10")...)
				if result.Code == 0 || !strings.Contains(result.Stdout, want) {
					t.Errorf("%s: exit %d with\n%s", command, result.Code, result.Stdout)
				}
			}
		})
	}
}

func TestWhatResolversAcceptIsNoFailure(t *testing.T) {
	t.Parallel()
	t.Run("a second provider", func(t *testing.T) {
		for address, code := range map[string]int{"192.0.2.10": 0, "198.51.100.1": 3} {
			n, dir := newTree(t), t.TempDir()
			n.parent(delegation + "dev NS old.dns.net.\n")
			n.Zones[21][dev] = "@ NS old.dns.net.\napi.c1 A " + address + "\n"
			writeSpec(t, dir, "target: 192.0.2.10", "")
			_, text := states(n.cli(t, dir), code, append(n.Start(t, dir), "-f", "c1.yaml")...)
			mentions(t, text, "it also names old.dns.net")
		}
	})
	t.Run("a name that is delegated to a load balancer", func(t *testing.T) {
		n, dir := newTree(t), t.TempDir()
		n.zone(devServers + "lb.c1 NS down.dns.net.\n")
		flags := append(n.Start(t, dir), "-f", "c1.yaml")
		harness.ServeDNS(t, n.Addr(40), func(w dns.ResponseWriter, query *dns.Msg) {
			reply := new(dns.Msg).SetRcode(query, dns.RcodeRefused)
			if question := query.Question[0]; question.Qtype == dns.TypeA && strings.HasPrefix(question.Name, "lb.") {
				reply.Rcode, reply.Authoritative, reply.Answer = dns.RcodeSuccess, true,
					[]dns.RR{got(dns.NewRR(question.Name + " A 192.0.2.9"))}
			}
			_ = w.WriteMsg(reply)
		})
		writeSpec(t, dir, "publicName: lb.c1."+dev, "")
		states(harness.CLI{T: t, Dir: dir}, 0, flags...)
	})
}

func TestAWildcardsAnswerNeedsItsProof(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.zone(devServers + "*.apps.c1 60 A 192.0.2.4\n")
	n.signParent(delegation + n.signZone(1).DS())
	n.move(harness.Server2)
	flags := append(n.Start(t, dir), "-f", "c1.yaml")
	var dropsProofs atomic.Bool
	n.proxy(t, harness.Server2, 60, func(_, reply *dns.Msg) {
		if dropsProofs.Load() {
			reply.Ns = nil
		}
	})
	writeSpec(t, dir, "target: 192.0.2.10", "records: [{name: '*.apps.c1."+dev+"', target: 192.0.2.4}]")
	states(n.cli(t, dir), 0, flags...)
	dropsProofs.Store(true)
	_, text := states(n.cli(t, dir), 3, flags...)
	mentions(t, text, "the proof that a wildcard may answer")
}

func TestAWaitSeesWhicheverServerComesUp(t *testing.T) {
	t.Parallel()
	for _, first := range []int{harness.Server1, harness.Server2} {
		n, dir := newTree(t), t.TempDir()
		n.move(harness.Server1)
		delete(n.Zones, harness.Server2)
		flags := append(n.Start(t, dir), "status", "-f", "c1.yaml", "--wait=5m")
		var isUp atomic.Bool
		for _, host := range []int{harness.Server1, harness.Server2} {
			n.proxy(t, host, 60, func(query, reply *dns.Msg) {
				if host != first || !isUp.Load() {
					*reply = *new(dns.Msg).SetRcode(query, dns.RcodeRefused)
				}
			})
		}
		writeSpec(t, dir, "target: 192.0.2.10", "")
		waiting := n.cli(t, dir).Background(flags...)
		waiting.Says("waiting: ")
		isUp.Store(true)
		waiting.Exits(0)
	}
}
