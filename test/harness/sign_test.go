package harness

import (
	"testing"
	"time"

	"github.com/miekg/dns"
)

// The first key that this zone and role lead to has the tag 0.
func TestEveryKeyCanSign(t *testing.T) {
	key := DeriveKey("example.com", "104652", dns.ZONE|dns.SEP)
	set := []dns.RR{key.DNSKEY}
	if err := key.Signature(set, time.Now()).Verify(key.DNSKEY, set); err != nil {
		t.Error(err)
	}
}
