package dnssec

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Bounds on the work that a zone full of keys and signatures can cause.
const (
	maxKeys          = 32
	maxVerifications = 32
)

// Why a set or a zone is rejected. Each is returned wrapped.
var (
	ErrUnsigned   = errors.New("the parent has a stale DS, or a server lacks the signed zone")
	ErrNoMatch    = errors.New("the parent's DS matches none of the zone's keys")
	ErrSignatures = errors.New("has no valid signature")
	ErrNoProof    = errors.New("neither gives a DS for it nor proves that there is none")
	ErrNoCut      = errors.New("proves that it has no delegation for it")
)

// keyring is the keys that sign one zone, at one time.
type keyring struct {
	keys []*dns.DNSKEY
	now  time.Time
}

// verify returns a signature in the section that holds for the set of this name and type.
func (k keyring) verify(section []dns.RR, name string, rrtype uint16) (*dns.RRSIG, error) {
	set := lists.Filter(dnswalk.Records[dns.RR](section, name), func(rr dns.RR) bool { return rr.Header().Rrtype == rrtype })
	detail, tries := "", 0
	for _, signature := range dnswalk.Records[*dns.RRSIG](section, name) {
		for _, key := range k.keys {
			if signature.TypeCovered != rrtype || signature.KeyTag != key.KeyTag() || tries >= maxVerifications {
				continue
			}
			tries++
			if signature.Verify(key, set) != nil {
				continue
			}
			if signature.ValidityPeriod(k.now) {
				return signature, nil
			}
			detail = fmt.Sprintf(": it is expired or early, and holds from %s to %s",
				timestamp(signature.Inception), timestamp(signature.Expiration))
		}
	}
	return nil, fmt.Errorf("the %s set of %s %w%s", dns.Type(rrtype), dnswalk.Display(name), ErrSignatures, detail)
}

func timestamp(seconds uint32) string {
	return time.Unix(int64(seconds), 0).UTC().Format(time.RFC3339)
}

// verifyAnswer checks the first link of a reply: the DNAME that it follows, or the name's CNAME, or its set.
func (k keyring) verifyAnswer(reply *dns.Msg, name string, rrtype uint16) error {
	if dnswalk.HasCNAME(reply.Answer, name) {
		rrtype = dns.TypeCNAME
	}
	if dname := dnswalk.DNAMEOver(reply.Answer, name); dname != nil {
		// The CNAME is made up on the spot, and has no signature.
		name, rrtype = dnsname.Canonical(dname.Hdr.Name), dns.TypeDNAME
	}
	signature, err := k.verify(reply.Answer, name, rrtype)
	if err != nil {
		return err
	}

	// A signature with fewer labels than its name is a wildcard's (RFC 4035, 5.3.4).
	path := dnsname.PathBelow(strings.TrimPrefix(name, "*."), "")
	expanded := len(path) - int(signature.Labels)
	if expanded > 0 && !k.denialsIn(reply).proveAbsent(path[expanded-1]) {
		return fmt.Errorf("the proof that a wildcard may answer for %s %w", name, ErrSignatures)
	}
	return nil
}

// usableDS drops unknown algorithms, and SHA-1 digests where there are better (RFC 4509).
func usableDS(set []*dns.DS) []*dns.DS {
	algorithms := []uint8{
		dns.RSASHA1, dns.RSASHA1NSEC3SHA1, dns.RSASHA256, dns.RSASHA512, dns.ECDSAP256SHA256, dns.ECDSAP384SHA384, dns.ED25519,
		dns.ED448,
	}
	for _, digests := range [][]uint8{{dns.SHA256, dns.SHA384}, {dns.SHA1}} {
		usable := lists.Filter(set, func(ds *dns.DS) bool {
			return slices.Contains(algorithms, ds.Algorithm) && slices.Contains(digests, ds.DigestType)
		})
		if len(usable) > 0 {
			return usable
		}
	}
	return nil
}

// verifyKeys follows a DS set to a key that signs the zone's key set. The root has no DS set, so
// any of its keys may sign.
func verifyKeys(zone string, set []*dns.DS, answer []dns.RR, now time.Time) error {
	keys := dnswalk.Records[*dns.DNSKEY](answer, zone)
	switch {
	case len(keys) == 0:
		return ErrUnsigned
	case len(keys) > maxKeys || len(set) > maxKeys:
		return fmt.Errorf("it has %d keys and %d DS records, which is %w", len(keys), len(set), dnswalk.ErrLimit)
	}
	entries := keys
	if zone != "" {
		entries = namedBy(usableDS(set), keys)
	}
	switch {
	case len(entries) == 0 && len(namedBy(lists.Filter(set, isSHA1), keys)) > 0:
		return fmt.Errorf("%w, but for a SHA-1 record, which resolvers such as BIND ignore beside a stronger one", ErrNoMatch)
	case len(entries) == 0:
		return ErrNoMatch
	case !slices.ContainsFunc(entries, canVerifyWith):
		return nil
	}
	_, err := keyring{entries, now}.verify(answer, zone, dns.TypeDNSKEY)
	return err
}

func isSHA1(ds *dns.DS) bool { return ds.DigestType == dns.SHA1 }

func namedBy(set []*dns.DS, keys []*dns.DNSKEY) []*dns.DNSKEY {
	return lists.Filter(keys, func(key *dns.DNSKEY) bool {
		return slices.ContainsFunc(set, func(ds *dns.DS) bool { return names(ds, key) })
	})
}

// canVerifyWith is false for keys that resolvers use and Go does not: Ed448, and RSA whose modulus
// has fewer than 1024 bits or whose exponent has more than 31.
func canVerifyWith(key *dns.DNSKEY) bool {
	const minModulusBytes, maxExponentBits = 1024 / 8, 31
	if !slices.Contains([]uint8{dns.RSASHA1, dns.RSASHA1NSEC3SHA1, dns.RSASHA256, dns.RSASHA512}, key.Algorithm) {
		return key.Algorithm != dns.ED448
	}
	// The modulus follows the exponent and its length (RFC 3110). A key that is malformed just fails.
	wire, err := base64.StdEncoding.DecodeString(key.PublicKey)
	if err != nil || len(wire) == 0 || len(wire) <= int(wire[0]) {
		return true
	}
	exponent, modulus := wire[1:][:wire[0]], wire[1:][wire[0]:]
	return len(modulus) >= minModulusBytes && new(big.Int).SetBytes(exponent).BitLen() <= maxExponentBits
}

// names reports whether a DS record is that of a key.
func names(ds *dns.DS, key *dns.DNSKEY) bool {
	own := key.ToDS(ds.DigestType)
	return own != nil && own.KeyTag == ds.KeyTag && own.Algorithm == ds.Algorithm && strings.EqualFold(own.Digest, ds.Digest)
}
