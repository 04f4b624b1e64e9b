//go:build e2e

package worlds

import (
	"fmt"
	"strings"

	"github.com/miekg/dns"
)

// version is one of a zone's copies.
type version string

const (
	usualCopy version = "usual"
	oddCopy   version = "odd"
	oldCopy   version = "old"
)

// The serials tell the copies apart in an answer.
const (
	currentSerial = 7
	oldSerial     = 3
)

// content is a copy of a zone before it is signed.
type content struct {
	zone    *zone
	records []dns.RR
	flaws   map[setKey]flaw
	// flawOfAll is in every signature.
	flawOfAll flaw
	// unchained are the cuts to leave out of the NSEC or NSEC3 chain.
	unchained map[string]bool
}

type setKey struct {
	name   string
	rrtype uint16
}

func (c *content) add(name string, rrtype uint16, values ...string) {
	for _, value := range values {
		rr, err := dns.NewRR(fmt.Sprint(name, " 300 ", dns.Type(rrtype), " ", value))
		if err != nil {
			panic(err)
		}
		c.records = append(c.records, rr)
	}
}

// site is a tree at its addresses.
type site struct {
	*tree
	network network
}

func (s site) content(z *zone, v version) *content {
	c := &content{zone: z, flaws: map[setKey]flaw{{z.name, dns.TypeDNSKEY}: z.keysFlaw}, unchained: map[string]bool{}}
	if v == oldCopy {
		s.addOldRecords(c)
		return c
	}
	if v == oddCopy {
		c.flawOfAll = z.oddFlaw
	}
	addApex(c, currentSerial, z.servers...)
	for _, other := range s.zones {
		if other.serversIn == z || other == z && z.serversIn == nil {
			s.addServerAddresses(c, other, v)
		}
		if other.parent == z {
			s.addCut(c, other, v)
		}
	}
	if z.wildcard {
		c.add(z.below("*"), s.addressType(), s.address(wildcardAddress))
	}
	s.addNames(c)
	return c
}

func addApex(c *content, serial int, servers ...nameServer) {
	c.add(c.zone.name, dns.TypeSOA, fmt.Sprint(servers[0].name, " ", c.zone.below("hostmaster"), " ", serial, " 3600 600 604800 60"))
	for _, server := range servers {
		c.add(c.zone.name, dns.TypeNS, server.name)
	}
}

func (s site) addOldRecords(c *content) {
	z := c.zone
	addApex(c, oldSerial, z.oldServer())
	s.addHost(c, z, z.oldServer())
	if z.serversIn == nil {
		for _, server := range z.servers {
			s.addHost(c, z, nameServer{server.name, z.oldHost})
		}
	}
	if z.name == clusterZone && z.oldCopyAnswers {
		c.add(apiName, s.addressType(), s.address(oldAddress))
		c.add(internalName, s.addressType(), s.address(oldAddress))
	}
}

func (s site) addServerAddresses(c *content, of *zone, v version) {
	for i, server := range of.servers {
		if v == oddCopy && i == 0 && c.zone.misdirected == of {
			server.host = of.oldHost
		}
		s.addHost(c, of, server)
	}
}

func (s site) addCut(c *content, child *zone, v version) {
	if child.isDelegated() && len(child.delegationIn(v)) == 0 {
		return
	}
	for _, server := range child.delegationIn(v) {
		c.add(child.name, dns.TypeNS, server.name)
		if server.host != noHost {
			s.addHost(c, child, server)
		}
	}
	for _, ds := range child.ds {
		c.records = append(c.records, makeDS(child.name, ds))
	}
	if child.dnameAtCut {
		c.add(child.name, dns.TypeDNAME, "moved.dns.")
	}
	c.flaws[setKey{child.name, dns.TypeDS}] = child.dsFlaw
	c.unchained[child.name] = child.noDenial || c.zone.signing == optOut && child.isDelegated() && len(child.ds) == 0
}

// addHost adds the addresses of one of a zone's servers.
func (s site) addHost(c *content, of *zone, server nameServer) {
	switch {
	case server.host == lostHost:
		c.add(server.name, dns.TypeA, unroutable(server.host))
	case s.ipv6Only || of.ipv6Servers:
		c.add(server.name, dns.TypeAAAA, s.network.ipv6(server.host))
	case s.noIPv4Route:
		c.add(server.name, dns.TypeA, unroutable(server.host))
		c.add(server.name, dns.TypeAAAA, s.network.ipv6(server.host))
	default:
		c.add(server.name, dns.TypeA, s.network.ipv4(server.host))
	}
}

func (s site) rootHints() string {
	c := &content{zone: s.root()}
	for _, server := range s.root().servers {
		c.add(rootZone, dns.TypeNS, server.name)
		s.addHost(c, s.root(), server)
	}
	return zoneFile(c.records)
}

func zoneFile(records []dns.RR) string {
	var text strings.Builder
	for _, rr := range records {
		fmt.Fprintln(&text, rr)
	}
	return text.String()
}
