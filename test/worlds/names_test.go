//go:build e2e

package worlds

import (
	"fmt"
	"strings"

	"github.com/miekg/dns"
)

// The last parts of the addresses that names resolve to. Nothing connects to them.
const (
	oldAddress      = 1
	wildcardAddress = 2
	internalAddress = 3
	firstAPIAddress = 10
)

func (t *tree) addressType() uint16 {
	if t.ipv6Only {
		return dns.TypeAAAA
	}
	return dns.TypeA
}

func (t *tree) address(last int) string {
	if t.ipv6Only {
		return fmt.Sprint("2001:db8::", last)
	}
	return fmt.Sprint("192.0.2.", last)
}

func (t *tree) apiAddresses() []string {
	count := 1
	if t.manyAddresses {
		count = 90 // NSD sends at most 1,232 bytes over UDP, and an A record takes 16.
	}
	var list []string
	for i := range count {
		list = append(list, t.address(firstAPIAddress+i))
	}
	return list
}

// stepName returns the name that the CNAME before step i points at. The step after the last alias is the end.
func (t *tree) stepName(i int) string {
	switch {
	case i == len(t.aliases):
		return t.endZone.below("end.pool.lb")
	case t.aliases[i].dname:
		return t.aliases[i].zone.below(fmt.Sprintf("step.was%d.lb", i))
	default:
		return t.aliases[i].zone.below(fmt.Sprintf("step%d.lb", i))
	}
}

// addNames adds a zone's part of the cluster's names, and of the way from the API name to its addresses.
func (t *tree) addNames(c *content) {
	if c.zone.name == clusterZone {
		t.addClusterNames(c)
	}
	for i, step := range t.aliases {
		if step.zone != c.zone {
			continue
		}
		owner := t.stepName(i)
		if step.dname {
			target := c.zone.below(fmt.Sprintf("now%d.lb", i))
			c.add(strings.TrimPrefix(owner, "step."), dns.TypeDNAME, target)
			owner = "step." + target
		}
		c.add(owner, dns.TypeCNAME, t.stepName(i+1))
	}
	if c.zone == t.endZone {
		t.addEnd(c)
	}
}

func (t *tree) addClusterNames(c *content) {
	c.add(internalName, t.addressType(), t.address(internalAddress))
	set, values := setKey{apiName, t.addressType()}, t.apiAddresses()
	if t.underWildcard {
		set.name = "*." + cluster
	}
	if t.hasCNAME() {
		set.rrtype, values = dns.TypeCNAME, []string{t.stepName(0)}
	}
	c.add(set.name, set.rrtype, values...)
	c.flaws[set] = t.nameFlaw
}

func (t *tree) addEnd(c *content) {
	owner := t.stepName(len(t.aliases))
	if t.end == wildcardAddresses {
		owner = "*" + strings.TrimPrefix(owner, "end")
	}
	switch t.end {
	case dangling:
		// A name above the missing one keeps the zone's wildcard from answering for it.
		c.add(c.zone.below("lb"), dns.TypeTXT, "gone")
	case loop:
		c.add(owner, dns.TypeCNAME, apiName)
	default:
		c.add(owner, t.addressType(), t.apiAddresses()...)
		c.flaws[setKey{owner, t.addressType()}] = t.targetFlaw
	}
}

const specFormat = `apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: %s}
spec:
  zone: {name: %s}
  api:
    ttl: 300
    target: %s
    internalTarget: [%q]
`

// spec asks for what the current copy of the cluster's zone holds.
func (t *tree) spec() string {
	target := `["` + strings.Join(t.apiAddresses(), `", "`) + `"]`
	if t.hasCNAME() {
		target = t.stepName(0)
	}
	return fmt.Sprintf(specFormat, cluster, clusterZone, target, t.address(internalAddress))
}
