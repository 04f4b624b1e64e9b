package harness

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Key signs one zone.
type Key struct {
	*dns.DNSKEY
	private ed25519.PrivateKey
}

// NewKey makes a key that is both the zone's entry point and its signing key.
func NewKey(zone string) Key { return DeriveKey(zone, rand.Text(), dns.ZONE|dns.SEP) }

// DeriveKey gives the same key for the same zone and role.
func DeriveKey(zone, role string, flags uint16) Key {
	seed := sha256.Sum256([]byte(zone + role))
	private := ed25519.NewKeyFromSeed(seed[:])
	key := Key{private: private, DNSKEY: &dns.DNSKEY{
		Hdr:   dns.RR_Header{Name: dns.Fqdn(zone), Rrtype: dns.TypeDNSKEY, Class: dns.ClassINET, Ttl: 300},
		Flags: flags, Protocol: 3, Algorithm: dns.ED25519,
		PublicKey: base64.StdEncoding.EncodeToString(private.Public().(ed25519.PublicKey)),
	}}
	// One key in 65,536 has the tag 0, with which miekg/dns refuses to sign.
	if key.KeyTag() == 0 {
		return DeriveKey(zone, role+" again", flags)
	}
	return key
}

// DS returns the line for the parent's zone file.
func (k Key) DS() string { return k.ToDS(dns.SHA256).String() + "\n" }

// Sign returns an expanded zone with the key, an NSEC chain, and signatures that end at expiry.
func (k Key) Sign(zone string, expiry time.Time) string {
	sets := map[string]map[uint16][]dns.RR{}
	parser := dns.NewZoneParser(strings.NewReader(zone+k.String()+"\n"), k.Hdr.Name, "")
	for rr, ok := parser.Next(); ok; rr, ok = parser.Next() {
		if sets[rr.Header().Name] == nil {
			sets[rr.Header().Name] = map[uint16][]dns.RR{}
		}
		sets[rr.Header().Name][rr.Header().Rrtype] = append(sets[rr.Header().Name][rr.Header().Rrtype], rr)
	}
	reversed := func(name string) []string {
		labels := dns.SplitDomainName(name)
		slices.Reverse(labels)
		return labels
	}
	names := slices.SortedFunc(maps.Keys(sets), func(a, b string) int { return slices.Compare(reversed(a), reversed(b)) })

	var signed strings.Builder
	for i, name := range names {
		types := append(slices.Collect(maps.Keys(sets[name])), dns.TypeRRSIG, dns.TypeNSEC)
		slices.Sort(types)
		sets[name][dns.TypeNSEC] = []dns.RR{&dns.NSEC{
			Hdr:        dns.RR_Header{Name: name, Rrtype: dns.TypeNSEC, Class: dns.ClassINET, Ttl: 60},
			NextDomain: names[(i+1)%len(names)],
			TypeBitMap: types,
		}}
		// The SOA goes first.
		others := lists.Filter(types, func(t uint16) bool { return t != dns.TypeSOA })
		for _, rrtype := range append([]uint16{dns.TypeSOA}, others...) {
			set := sets[name][rrtype]
			for _, rr := range set {
				fmt.Fprintln(&signed, rr)
			}
			if len(set) > 0 && (rrtype != dns.TypeNS || name == k.Hdr.Name) {
				fmt.Fprintln(&signed, k.Signature(set, expiry))
			}
		}
	}
	return signed.String()
}

// Signature signs one set, for the three months up to expiry.
func (k Key) Signature(set []dns.RR, expiry time.Time) *dns.RRSIG {
	signature := &dns.RRSIG{
		Hdr: dns.RR_Header{Ttl: set[0].Header().Ttl}, Algorithm: k.Algorithm, KeyTag: k.KeyTag(), SignerName: k.Hdr.Name,
		Inception: uint32(expiry.AddDate(0, -3, 0).Unix()), Expiration: uint32(expiry.Unix()),
	}
	if err := signature.Sign(k.private, set); err != nil {
		panic(err)
	}
	return signature
}
