package dnssec

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"
)

func TestAKeyThatGoCannotUseMustStillMatchItsDS(t *testing.T) {
	header := dns.RR_Header{Name: "zone.", Rrtype: dns.TypeDNSKEY, Class: dns.ClassINET}
	for name, key := range map[string]*dns.DNSKEY{
		"Ed448": {Hdr: header, Flags: 257, Protocol: 3, Algorithm: dns.ED448, PublicKey: strings.Repeat("A", 76)},
		"RSA of 768 bits": {
			Hdr: header, Flags: 257, Protocol: 3, Algorithm: dns.RSASHA256, PublicKey: "AwEAAf//" + strings.Repeat("/", 124),
		},
		"RSA with the exponent 2^32+1": {
			Hdr: header, Flags: 257, Protocol: 3, Algorithm: dns.RSASHA256, PublicKey: "BQEAAAAB" + strings.Repeat("/", 344),
		},
	} {
		ds := key.ToDS(dns.SHA256)
		if err := verifyKeys("zone", []*dns.DS{ds}, []dns.RR{key}, time.Now()); err != nil || canVerifyWith(key) {
			t.Errorf("%s, with its DS: %v", name, err)
		}
		ds.Digest = strings.Repeat("0", 64)
		if err := verifyKeys("zone", []*dns.DS{ds}, []dns.RR{key}, time.Now()); !errors.Is(err, ErrNoMatch) {
			t.Errorf("%s, with a stale DS: %v", name, err)
		}
	}
}
