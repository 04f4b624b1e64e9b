package test

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/namestatus"
	"github.com/dnsctl/dnsctl/test/harness"
)

func TestStatusWithNoProviderTakesNoPublicAnswerForAPrivateZones(t *testing.T) {
	t.Parallel()
	const private, down = 60, 61
	for _, c := range []struct {
		privateZone, publicZone string
		server, code            int
	}{
		{devRecords, "", private, 0},
		{"", devRecords, private, 3},
		{devRecords, devRecords, down, 3},
	} {
		n, dir := newTree(t), t.TempDir()
		n.Zones[private] = map[string]string{dev: c.privateZone + devServers}
		n.serve(c.publicZone + devServers)
		zone := fmt.Sprintf("zone: {private: true, nameServers: {ns.corp.example: [%s.%d]}}", n.Prefix, c.server)
		writeSpec(t, dir, "target: 192.0.2.10", zone)
		cli := harness.CLI{T: t, Dir: dir}
		cli.Exits(c.code, append([]string{"status", "-f", "c1.yaml", "--resolver", n.Addr(53)}, n.Start(t, dir)...)...)
	}
}

func TestNoWalkFromTheInternetsRootIsMadeToAPrivateZone(t *testing.T) {
	t.Parallel()
	n := newTree(t)
	n.Zones[60] = map[string]string{dev: oldZone}
	n.Start(t, t.TempDir())
	serversWith := func(resolver netip.AddrPort) (namestatus.ServerSet, error) {
		root := netip.MustParseAddrPort(n.Addr(harness.Root))
		roots := map[string][]netip.Addr{"root.dns.net": {root.Addr()}}
		client := dnscheck.New(dnscheck.Options{Roots: roots, Port: root.Port(), Resolver: resolver})
		// The client keeps its root on loopback, and takes that for the Internet's.
		client.Roots = nil
		finder := namestatus.Finder{Client: client}
		return finder.PrivateServersIn(t.Context(), dnscheck.Zone{Private: true}, "api.c1."+dev, "A")
	}

	if _, err := serversWith(netip.AddrPort{}); !errors.Is(err, dnscheck.ErrNobodyToAsk) {
		t.Errorf("with no resolver named: %v", err)
	}
	servers, err := serversWith(netip.MustParseAddrPort(n.Addr(60)))
	if sets := servers.Lookup(t.Context(), "api.c1."+dev, "A"); err != nil || len(sets) != 1 || sets[0].Data() != "198.51.100.1" {
		t.Errorf("at the resolver: %+v, %v", sets, err)
	}
}

func TestStatusWalksToAPrivateZoneFromTheNetworksOwnRoot(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	flags, resolver := n.Start(t, dir), n.resolver(t)
	writeSpec(t, dir, "target: 192.0.2.10", "zone: {private: true}")
	result := harness.CLI{T: t, Dir: dir}.Exits(0, append([]string{"status", "-f", "c1.yaml", "--resolver", n.Addr(53)}, flags...)...)
	mentions(t, result.Stderr, "may be a public zone's")
	if asked := resolver.Asked(); len(asked) > 0 {
		t.Errorf("the resolver was asked about %q", asked)
	}
}

func TestStatusFollowsEveryReferralOfAPrivateZone(t *testing.T) {
	t.Parallel()
	const (
		current, stale, lame = "c1 NS ns.c1\nns.c1 A #.62\n", "c1 NS ns.c1\nns.c1 A #.63\n", "c1 NS ns.c1\nns.c1 A #.31\n"
		address, alias       = "192.0.2.10", "lb." + dev
		aliasToSubzone       = "api.c1 CNAME lb.d\nd NS ns.d\n"
	)
	for name, c := range map[string]struct {
		first, second, target, want string
	}{
		"both refer":                      {current, current, address, "live"},
		"one has no cut":                  {current, "", address, "propagating"},
		"one has an old address":          {current, "api.c1 A 192.0.2.9\n", address, "propagating"},
		"one refers to an old zone":       {current, stale, address, "propagating"},
		"one refers to a lame server":     {current, lame, address, "propagating"},
		"both refer to a lame server":     {lame, lame, address, "missing"},
		"both refer to themselves":        {"c1 NS ns.c1\nns.c1 A #.60\n", "c1 NS ns.c1\nns.c1 A #.61\n", address, "missing"},
		"a CNAME leads back up":           {"c1 NS ns.c1\nns.c1 A #.64\nlb A 192.0.2.1\n", "=", alias, "live"},
		"a CNAME leads down":              {aliasToSubzone + "ns.d A #.62\n", "=", "lb.d." + dev, "live"},
		"a CNAME leads down to nothing":   {aliasToSubzone + "ns.d A #.63\n", "=", "lb.d." + dev, "wrong"},
		"a CNAME leads to a lame subzone": {aliasToSubzone + "ns.d A #.31\n", "=", "lb.d." + dev, "wrong"},
		"one lacks a CNAME's target":      {"api.c1 CNAME lb\nlb A 192.0.2.1\n", "api.c1 CNAME lb\n", alias, "wrong"},
		"one lacks the target's cut":      {aliasToSubzone + "ns.d A #.62\n", "api.c1 CNAME lb.d\n", "lb.d." + dev, "wrong"},
		"one has an old target's zone":    {aliasToSubzone + "ns.d A #.62\n", aliasToSubzone + "ns.d A #.63\n", "lb.d." + dev, "wrong"},
		"one has a lame target's zone":    {aliasToSubzone + "ns.d A #.62\n", aliasToSubzone + "ns.d A #.31\n", "lb.d." + dev, "wrong"},
	} {
		t.Run(name, func(t *testing.T) {
			n, dir := newTree(t), t.TempDir()
			n.Zones[60] = map[string]string{dev: devServers + c.first}
			n.Zones[61] = map[string]string{dev: devServers + strings.Replace(c.second, "=", c.first, 1)}
			n.Zones[62] = map[string]string{"c1." + dev: "@ NS ns\napi A 192.0.2.10\n", "d." + dev: "@ NS ns\nlb A 192.0.2.1\n"}
			n.Zones[63] = map[string]string{"c1." + dev: "@ NS ns\napi A 192.0.2.9\n", "d." + dev: "@ NS ns\n"}
			n.Zones[64] = map[string]string{"c1." + dev: "@ NS ns\napi CNAME " + alias + ".\n"}
			zone := fmt.Sprintf("zone: {name: %s, private: true, nameServers: {ns.corp.example: [%s.60, %[2]s.61]}}", dev, n.Prefix)
			writeSpec(t, dir, "target: "+c.target, zone)
			flags, resolver := n.Start(t, dir), n.resolver(t)

			result := harness.CLI{T: t, Dir: dir}.Run(append([]string{"status", "-f", "c1.yaml", "--resolver", n.Addr(53)}, flags...)...)
			mentions(t, result.Stdout, "  "+c.want+"  ")
			if asked := resolver.Asked(); len(asked) > 0 {
				t.Errorf("the resolver was asked about %q", asked)
			}
		})
	}
}

func TestAPrivateZonesLameServerDoesNotLeadToThePublicZone(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.Zones[60] = map[string]string{dev: devServers}
	n.Zones[61] = n.Zones[harness.TLD]
	flags := n.Start(t, dir)
	zone := fmt.Sprintf("zone: {private: true, nameServers: {ns.corp.example: [%s.60, %[1]s.61]}}", n.Prefix)
	writeSpec(t, dir, "target: 192.0.2.10", zone)
	n.resolver(t)
	result := harness.CLI{T: t, Dir: dir}.Exits(3, append([]string{"status", "-f", "c1.yaml", "--resolver", n.Addr(53)}, flags...)...)
	mentions(t, result.Stdout, "missing")
}

func TestACNAMEOnWhoseTargetTheResolverFailsIsUnknown(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ zone, flag string }{
		{"", "--recursive-only"},
		{"zone: {private: true, nameServers: {ns.corp.example: [#.11]}}", "--recursive-only=false"},
	} {
		n, dir := newTree(t), t.TempDir()
		n.serve(devServers + "api.c1 CNAME lb.elsewhere.net.\n")
		flags := n.Start(t, dir)
		n.resolver(t)
		writeSpec(t, dir, "target: lb.elsewhere.net", strings.ReplaceAll(c.zone, "#", n.Prefix))
		cli := harness.CLI{T: t, Dir: dir}
		result := cli.Exits(1, append([]string{"status", "-f", "c1.yaml", c.flag, "--resolver", n.Addr(53)}, flags...)...)
		mentions(t, result.Stdout, "SERVFAIL for lb.elsewhere.net")
	}
}

func TestEveryNamedServerHasToHaveACNAMEsTarget(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.serve(devServers + "api.c1 CNAME lb\n")
	n.Zones[harness.Server1][dev] += "lb A 192.0.2.1\n"
	writeSpec(t, dir, "target: lb."+dev, "")
	named := []string{"status", "-f", "c1.yaml", "--nameserver", n.Addr(harness.Server1), "--nameserver", n.Addr(harness.Server2)}
	result := harness.CLI{T: t, Dir: dir}.Exits(3, append(named, n.Start(t, dir)...)...)
	mentions(t, result.Stdout, "servers disagree about lb."+dev, n.Addr(harness.Server2))
}

func TestAServerThatFailsOnACNAMEsTargetIsNamed(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.serve(devServers + "api.c1 CNAME lb.d\nlb.d A 192.0.2.1\n")
	flags := append(n.Start(t, dir), "--resolver", n.Addr(53), "status", "-f", "c1.yaml")
	harness.ServeDNS(t, n.Addr(60), func(w dns.ResponseWriter, query *dns.Msg) {
		if query.Question[0].Name == "lb.d."+dev+"." {
			_ = w.WriteMsg(new(dns.Msg).SetRcode(query, dns.RcodeServerFailure))
		} else if reply, err := dns.Exchange(query, n.Addr(harness.Server1)); err == nil {
			_ = w.WriteMsg(reply)
		}
	})
	writeSpec(t, dir, "target: lb.d."+dev, "zone: {name: "+dev+", private: true}")
	result := harness.CLI{T: t, Dir: dir}.Exits(0, append(flags, "--nameserver", n.Addr(harness.Server1), "--nameserver", n.Addr(60))...)
	mentions(t, result.Stderr, "no answer for it from "+n.Prefix+".60")
	result = harness.CLI{T: t, Dir: dir}.Exits(3, append(flags, "--nameserver", n.Addr(60))...)
	mentions(t, result.Stdout, "no server answers for lb.d."+dev, "SERVFAIL")
}

func TestAPrivateZonesServersMayForwardACNAMEsTarget(t *testing.T) {
	t.Parallel()
	const alias, target = "api.c1 CNAME lb.d\n", "lb.d A 192.0.2.1\n"
	for atSecond, code := range map[string]int{target: 0, "": 3} {
		n, dir := newTree(t), t.TempDir()
		n.serve(devServers + alias + target)
		n.Zones[harness.Server2][dev] = devServers + alias + atSecond
		flags := n.Start(t, dir)
		for host, upstream := range map[int]int{60: harness.Server1, 61: harness.Server2} {
			harness.ServeDNS(t, n.Addr(host), func(w dns.ResponseWriter, query *dns.Msg) {
				if query.Question[0].Name == "lb.d."+dev+"." && !query.RecursionDesired {
					_ = w.WriteMsg(new(dns.Msg).SetRcode(query, dns.RcodeRefused))
				} else if reply, err := dns.Exchange(query, n.Addr(upstream)); err == nil {
					_ = w.WriteMsg(reply)
				}
			})
		}
		zone := fmt.Sprintf("zone: {private: true, nameServers: {ns.corp.example: [%s.60, %[1]s.61]}}", n.Prefix)
		writeSpec(t, dir, "target: lb.d."+dev, zone)
		cli := harness.CLI{T: t, Dir: dir}
		result := cli.Exits(code, append([]string{"status", "-f", "c1.yaml", "--resolver", n.Addr(53)}, flags...)...)
		if code == 0 {
			mentions(t, result.Stderr, "only as resolvers")
		}
	}
}
