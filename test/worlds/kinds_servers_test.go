//go:build e2e

package worlds

import (
	"fmt"

	"github.com/miekg/dns"
)

// serverKinds change where a zone is served.
var serverKinds = []*kind{
	{name: "parent-and-child-on-one-server", onServer: shareHost},
	{name: "parent-and-child-on-the-same-servers", onZone: onBoth(shareHost)},
	{name: "servers-out-of-zone", onZone: nameServersElsewhere},
	{name: "server-address-differs", onServer: splitServerAddress},
	{name: "lame-server", onServer: makeLame},
	{name: "lame-delegation", onZone: onBoth(makeLame)},
	{name: "silent-server", onServer: silence},
	{name: "silent-delegation", onZone: onBoth(silence)},
	{name: "ipv6-only-servers", onZone: func(_ *tree, z *zone) bool {
		z.ipv6Servers = true
		return true
	}},
	{name: "ipv6-only-world", onZone: func(t *tree, z *zone) bool {
		t.ipv6Only = true
		return z.parent == nil
	}},
	{name: "no-ipv4-route", onZone: func(t *tree, z *zone) bool {
		t.noIPv4Route = true
		return z.parent == nil && !t.ipv6Only
	}},
}

func shareHost(_ *tree, z *zone, server int) bool {
	if z.parent == nil || z.servers[server].host == z.parent.servers[server].host {
		return false
	}
	z.servers[server].host = z.parent.servers[server].host
	z.delegation[server].host = z.servers[server].host
	z.sharesHost = true
	return true
}

// nameServersElsewhere names the servers in the hosting zone, or else in the root, so that the parent has no glue.
func nameServersElsewhere(t *tree, z *zone) bool {
	if !z.dependsOnDelegation() || z.serversIn != nil {
		return false
	}
	z.serversIn = t.zone(hostingZone)
	if z.serversIn == nil || z.serversIn == z {
		z.serversIn = t.root()
	}
	for i := range z.servers {
		z.servers[i].name = z.serversIn.below(fmt.Sprintf("%s-ns%d.dns", dns.SplitDomainName(z.name)[0], i+1))
		z.delegation[i] = nameServer{z.servers[i].name, noHost}
	}
	return true
}

// splitServerAddress has one server of the zone that holds a name server's name give the address of an old copy.
func splitServerAddress(t *tree, z *zone, server int) bool {
	if !nameServersElsewhere(t, z) || z.serversIn.misdirected != nil {
		return false
	}
	z.serversIn.misdirected = z
	z.oldCopyAnswers = true
	return z.serversIn.makeOdd(server)
}

func makeLame(t *tree, z *zone, server int) bool {
	h := z.servers[server].host
	answered := t.answers(h)
	t.lame[h] = true
	return answered
}

func silence(t *tree, z *zone, server int) bool {
	h := z.servers[server].host
	answered := t.answers(h)
	t.silent[h] = true
	return answered
}

// dependsOnDelegation reports whether a referral is the only way in. A server that has parent and child answers from
// the child, whatever the parent says of it.
func (z *zone) dependsOnDelegation() bool { return z.parent != nil && !z.sharesHost }
