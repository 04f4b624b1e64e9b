//go:build e2e

package worlds

import (
	"fmt"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

// Keys are derived from their zone and their role, so that a seed always has the same.
func keySigningKey(zone string) harness.Key  { return harness.DeriveKey(zone, "ksk", dns.ZONE|dns.SEP) }
func zoneSigningKey(zone string) harness.Key { return harness.DeriveKey(zone, "zsk", dns.ZONE) }

func (z *zone) keySet() []dns.RR {
	set := []dns.RR{keySigningKey(z.name).DNSKEY, zoneSigningKey(z.name).DNSKEY}
	if z.manyKeys {
		for i := range 26 { // NSD sends at most 1,232 bytes over UDP, and a key takes 48.
			set = append(set, harness.DeriveKey(z.name, fmt.Sprint("spare", i), dns.ZONE).DNSKEY)
		}
	}
	return set
}

func makeDS(zone string, kind dsKind) *dns.DS {
	const unassigned = 99
	ds := keySigningKey(zone).ToDS(dns.SHA256)
	switch kind {
	case staleDS:
		ds = harness.DeriveKey(zone, "retired", dns.ZONE|dns.SEP).ToDS(dns.SHA256)
	case unknownAlgorithmDS:
		ds.Algorithm = unassigned
	case unknownDigestDS:
		ds.DigestType = unassigned
	}
	return ds
}

// trustAnchor is empty for a root that is not signed.
func (t *tree) trustAnchor() string {
	if !t.root().isSigned() {
		return ""
	}
	return makeDS(rootZone, matchingDS).String()
}
