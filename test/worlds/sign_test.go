//go:build e2e

package worlds

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"
)

// The NSEC3 parameters of RFC 9276: no salt and no further iterations.
const nsec3Parameters = "1 0 0 -"

// signed returns the records as they are served: with keys, a denial chain and signatures, if the zone has them.
func (c *content) signed(now time.Time) []dns.RR {
	if !c.zone.isSigned() || c.flawOfAll == stripped {
		return c.records
	}
	full := *c
	full.records = slices.Concat(c.records, c.zone.keySet())
	if c.zone.signing == nsec {
		full.records = append(full.records, full.nsecChain()...)
	} else {
		full.add(c.zone.name, dns.TypeNSEC3PARAM, nsec3Parameters)
		full.records = append(full.records, full.nsec3Chain()...)
	}
	return append(full.records, full.signatures(now)...)
}

func (c *content) signatures(now time.Time) []dns.RR {
	var order []setKey
	sets := map[setKey][]dns.RR{}
	for _, rr := range c.records {
		set := setKey{rr.Header().Name, rr.Header().Rrtype}
		if sets[set] == nil && c.isAuthoritative(set) && c.flaws[set] != stripped {
			order = append(order, set)
		}
		sets[set] = append(sets[set], rr)
	}
	ksk, zsk := keySigningKey(c.zone.name), zoneSigningKey(c.zone.name)
	var signatures []dns.RR
	for _, set := range order {
		signer, expiry := zsk, now.AddDate(0, 1, 0)
		if set.rrtype == dns.TypeDNSKEY {
			signer = ksk
		}
		if c.flaws[set] == expired || c.flawOfAll == expired {
			expiry = now.AddDate(0, -1, 0)
		}
		signatures = append(signatures, signer.Signature(sets[set], expiry))
	}
	return signatures
}

// cutAbove returns the delegation at or above a name, or "".
func (c *content) cutAbove(name string) string {
	for _, rr := range c.records {
		header := rr.Header()
		if header.Rrtype == dns.TypeNS && header.Name != c.zone.name && dns.IsSubDomain(header.Name, name) {
			return header.Name
		}
	}
	return ""
}

// isAuthoritative is false for a delegation's NS set and for glue.
func (c *content) isAuthoritative(set setKey) bool {
	cut := c.cutAbove(set.name)
	return cut == "" || cut == set.name && set.rrtype != dns.TypeNS
}

// chainedTypes returns the types at each name that belongs in the denial chain.
func (c *content) chainedTypes() map[string][]uint16 {
	types := map[string][]uint16{}
	for _, rr := range c.records {
		set := setKey{rr.Header().Name, rr.Header().Rrtype}
		switch {
		case c.unchained[set.name]:
		case c.isAuthoritative(set):
			types[set.name] = append(types[set.name], set.rrtype, dns.TypeRRSIG)
		case set.rrtype == dns.TypeNS:
			types[set.name] = append(types[set.name], set.rrtype)
		}
	}
	return types
}

func (c *content) nsecChain() []dns.RR {
	types := c.chainedTypes()
	names := slices.SortedFunc(maps.Keys(types), canonicalOrder)
	var chain []dns.RR
	for i, name := range names {
		chain = append(chain, &dns.NSEC{
			Hdr:        dns.RR_Header{Name: name, Rrtype: dns.TypeNSEC, Class: dns.ClassINET, Ttl: 60},
			NextDomain: names[(i+1)%len(names)],
			TypeBitMap: bitmap(append(types[name], dns.TypeRRSIG, dns.TypeNSEC)),
		})
	}
	return chain
}

func (c *content) nsec3Chain() []dns.RR {
	types := c.chainedTypes()
	// Unlike NSEC, NSEC3 has records for the empty names between a name and the apex. Opt-out may omit those above
	// an unsigned cut, but NSD then gives half a proof that they have no DS, and Unbound fails when it asks for one.
	byHash := map[string][]uint16{}
	for _, rr := range c.records {
		for _, name := range nameAndAncestors(rr.Header().Name) {
			cut := c.cutAbove(name)
			if dns.IsSubDomain(c.zone.name, name) && (cut == "" || cut == name) && !c.unchained[name] {
				byHash[dns.HashName(name, dns.SHA1, 0, "")] = types[name]
			}
		}
	}
	var flags uint8
	if c.zone.signing == optOut {
		flags = 1
	}
	hashes := slices.Sorted(maps.Keys(byHash))
	var chain []dns.RR
	for i, hash := range hashes {
		chain = append(chain, &dns.NSEC3{
			Hdr:  dns.RR_Header{Name: c.zone.below(strings.ToLower(hash)), Rrtype: dns.TypeNSEC3, Class: dns.ClassINET, Ttl: 60},
			Hash: dns.SHA1, Flags: flags, HashLength: 20, NextDomain: hashes[(i+1)%len(hashes)], TypeBitMap: bitmap(byHash[hash]),
		})
	}
	return chain
}

func nameAndAncestors(name string) []string {
	names := []string{rootZone}
	for _, start := range dns.Split(name) {
		names = append(names, name[start:])
	}
	return names
}

func bitmap(types []uint16) []uint16 { return slices.Compact(slices.Sorted(slices.Values(types))) }

func canonicalOrder(a, b string) int {
	first, second := dns.SplitDomainName(a), dns.SplitDomainName(b)
	slices.Reverse(first)
	slices.Reverse(second)
	return slices.Compare(first, second)
}
