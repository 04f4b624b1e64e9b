//go:build e2e

package worlds

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/miekg/dns"
)

type key struct {
	*dns.DNSKEY
	private ed25519.PrivateKey
}

// deriveKey makes a key from its zone and its role, so that it costs next to nothing and a seed always has the same.
func deriveKey(zone, role string, flags uint16) key {
	seed := sha256.Sum256([]byte(zone + role))
	private := ed25519.NewKeyFromSeed(seed[:])
	return key{private: private, DNSKEY: &dns.DNSKEY{
		Hdr:   dns.RR_Header{Name: zone, Rrtype: dns.TypeDNSKEY, Class: dns.ClassINET, Ttl: 300},
		Flags: flags, Protocol: 3, Algorithm: dns.ED25519,
		PublicKey: base64.StdEncoding.EncodeToString(private.Public().(ed25519.PublicKey)),
	}}
}

func keySigningKey(zone string) key  { return deriveKey(zone, "ksk", dns.ZONE|dns.SEP) }
func zoneSigningKey(zone string) key { return deriveKey(zone, "zsk", dns.ZONE) }

func (z *zone) keySet() []dns.RR {
	set := []dns.RR{keySigningKey(z.name).DNSKEY, zoneSigningKey(z.name).DNSKEY}
	if z.manyKeys {
		for i := range 26 { // NSD sends at most 1,232 bytes over UDP, and a key takes 48.
			set = append(set, deriveKey(z.name, fmt.Sprint("spare", i), dns.ZONE).DNSKEY)
		}
	}
	return set
}

func makeDS(zone string, kind dsKind) *dns.DS {
	const unassigned = 99
	ds := keySigningKey(zone).ToDS(dns.SHA256)
	switch kind {
	case staleDS:
		ds = deriveKey(zone, "retired", dns.ZONE|dns.SEP).ToDS(dns.SHA256)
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
