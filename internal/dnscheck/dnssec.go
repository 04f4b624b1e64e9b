package dnscheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// maxVerifications bounds the work that a zone full of keys and signatures can cause.
const maxVerifications = 32

// parentsDS returns each different DS set that a server of the parent has, by that server.
func (s *survey) parentsDS() map[netip.Addr][]*dns.DS {
	sets, seen := map[netip.Addr][]*dns.DS{}, map[string]bool{}
	for _, addr := range slices.SortedFunc(maps.Keys(s.ds), netip.Addr.Compare) {
		reply := s.ds[addr]
		if !reply.usable() {
			continue
		}
		set := dnswalk.Records[*dns.DS](reply.Answer, s.Name)
		if len(set) > 0 && !seen[describeDS(set)] {
			sets[addr] = set
			seen[describeDS(set)] = true
		}
	}
	return sets
}

func describeDS(set []*dns.DS) string {
	var texts []string
	for _, ds := range set {
		texts = append(texts, fmt.Sprintf("DS %d %d %d %.16s...", ds.KeyTag, ds.Algorithm, ds.DigestType, strings.ToUpper(ds.Digest)))
	}
	return listOf(lists.SortedSet(texts))
}

func (s *survey) dnssec(now time.Time) Check {
	for _, above := range s.ancestors {
		if err := validateKeys(above.name, above.ds, above.keys, above.soa, now); err != nil {
			check := rejection(above.name, above.ds, above.referrer, above.keys, above.server, err)
			check.Message = "the chain breaks above " + s.Name + ": " + check.Message
			return check
		}
	}
	if len(s.ds) == 0 {
		return Check{Status: Skip, Message: "no delegation was seen"}
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(s.ds)), Reply.usable) {
		return Check{Status: Unknown, Message: "no server of the parent says whether it has a DS for " + s.Name}
	}
	for _, end := range s.ends() {
		if s.parentLacksName(end) && slices.ContainsFunc(s.ds[end.Addr].Ns, isSignature) {
			headline := "the signed parent proves that " + s.Name + " does not exist, so validating resolvers reject its answers"
			return Check{
				Status:  Fail,
				Message: contrast(headline, "an NS set in the parent", "a signed denial at "+end.Server()),
				Fix:     s.delegationFix("in " + dnswalk.Display(end.Parent) + ", add"),
			}
		}
	}
	check := Check{Status: Pass}
	sets := s.parentsDS()
	for _, parent := range slices.SortedFunc(maps.Keys(sets), netip.Addr.Compare) {
		found := s.checkDS(parent, sets[parent], now)
		if found.Status == Fail || check.Status == Pass {
			check = found
		}
	}
	return check
}

func isSignature(rr dns.RR) bool { return rr.Header().Rrtype == dns.TypeRRSIG }

func (s *survey) checkDS(parent netip.Addr, set []*dns.DS, now time.Time) Check {
	usable := usableDS(set)
	if len(usable) == 0 {
		message := "dnsctl and most resolvers cannot use the algorithms of " + describeDS(set) + ", so the zone counts as unsigned"
		return Check{Status: Warn, Message: message}
	}
	check := Check{Status: Skip, Message: "no server of the zone could be asked for its keys"}
	if len(s.keys) > 0 {
		check.Status = Unknown
	}
	var good, bad []netip.Addr
	for _, addr := range slices.SortedFunc(maps.Keys(s.keys), netip.Addr.Compare) {
		keys := s.keys[addr]
		if !keys.usable() {
			continue
		}
		if err := validateKeys(s.Name, usable, keys.Answer, s.probes[addr].soaReply.Answer, now); err != nil {
			check = rejection(s.Name, usable, parent, keys.Answer, addr, err)
			bad = append(bad, addr)
		} else {
			good = append(good, addr)
		}
	}
	switch {
	case len(good) > 0 && len(bad) > 0:
		check.Fix = fmt.Sprintf("the DS is right for %s; have %s serve the same signed zone", listOf(good), listOf(bad))
	case len(good) > 0:
		return Check{Status: Pass}
	}
	return check
}

func rejection(zone string, set []*dns.DS, parent netip.Addr, keyAnswer []dns.RR, server netip.Addr, err error) Check {
	return Check{
		Status: Fail, Fix: dnssecFix(zone, keyAnswer, err),
		Message: contrast("validating resolvers reject "+zone+": "+err.Error(),
			fmt.Sprintf("a key with valid signatures for %s  (at the parent's %s)", describeDS(set), parent),
			fmt.Sprintf("%s  (at %s)", describeKeys(dnswalk.Records[*dns.DNSKEY](keyAnswer, zone)), server)),
	}
}

// signedZone is a zone on the way down that has a DS, as one of its servers has it.
type signedZone struct {
	name             string
	referrer, server netip.Addr
	ds               []*dns.DS
	keys, soa        []dns.RR
}

// askAncestors takes one server at each cut on the way, and leaves out what it could not ask.
func askAncestors(ctx context.Context, walker *dnswalk.Walker, steps []dnswalk.Step) []signedZone {
	var cuts []signedZone
	seen := map[string]bool{}
	for _, referral := range steps {
		if referral.Outcome != dnswalk.Refers || seen[referral.Cut] {
			continue
		}
		working := lists.Find(steps, func(step dnswalk.Step) bool { return step.Level == referral.Cut && step.Outcome != dnswalk.Failed })
		if working != nil {
			cuts = append(cuts, signedZone{name: referral.Cut, referrer: referral.Addr, server: working.Addr})
			seen[referral.Cut] = true
		}
	}
	asked := parallel.Map(cuts, func(z signedZone) signedZone { return z.withKeys(ctx, walker) })
	return lists.Filter(asked, func(z signedZone) bool { return len(z.ds) > 0 })
}

// withKeys adds the DS set, the keys and the SOA, or nothing if one of them could not be had.
func (z signedZone) withKeys(ctx context.Context, walker *dnswalk.Walker) signedZone {
	replies := Ask(ctx, walker,
		dnswalk.Question{Server: walker.At(z.referrer), Name: z.name, Type: dns.TypeDS},
		dnswalk.Question{Server: walker.At(z.server), Name: z.name, Type: dns.TypeDNSKEY},
		dnswalk.Question{Server: walker.At(z.server), Name: z.name, Type: dns.TypeSOA})
	ds, keys, soa := replies[0], replies[1], replies[2]
	if ds.usable() && keys.usable() && soa.usable() {
		z.ds = usableDS(dnswalk.Records[*dns.DS](ds.Answer, z.name))
		z.keys, z.soa = keys.Answer, soa.Answer
	}
	return z
}

// usableDS drops unknown algorithms, and SHA-1 digests where there are better (RFC 4509).
func usableDS(set []*dns.DS) []*dns.DS {
	algorithms := []uint8{
		dns.RSASHA1, dns.RSASHA1NSEC3SHA1, dns.RSASHA256, dns.RSASHA512, dns.ECDSAP256SHA256, dns.ECDSAP384SHA384, dns.ED25519,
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

var (
	errUnsigned   = errors.New("the parent has a stale DS, and the zone is not signed")
	errNoMatch    = errors.New("the parent's DS matches none of the zone's keys")
	errSignatures = errors.New("has no valid signature")
)

// validateKeys follows the DS to a key that signs the key set, and the key set to the SOA.
func validateKeys(zone string, set []*dns.DS, keyAnswer, soaAnswer []dns.RR, now time.Time) error {
	keys := dnswalk.Records[*dns.DNSKEY](keyAnswer, zone)
	if len(keys) == 0 {
		return errUnsigned
	}
	anchors := lists.Filter(keys, func(key *dns.DNSKEY) bool {
		return slices.ContainsFunc(set, func(ds *dns.DS) bool {
			own := key.ToDS(ds.DigestType)
			return own != nil && own.KeyTag == ds.KeyTag && own.Algorithm == ds.Algorithm && strings.EqualFold(own.Digest, ds.Digest)
		})
	})
	if len(anchors) == 0 {
		return errNoMatch
	}
	return cmp.Or(verify(zone, dns.TypeDNSKEY, keyAnswer, anchors, now), verify(zone, dns.TypeSOA, soaAnswer, keys, now))
}

func verify(zone string, qtype uint16, answer []dns.RR, keys []*dns.DNSKEY, now time.Time) error {
	set := lists.Filter(dnswalk.Records[dns.RR](answer, zone), func(rr dns.RR) bool { return rr.Header().Rrtype == qtype })
	detail, tries := "", 0
	for _, signature := range dnswalk.Records[*dns.RRSIG](answer, zone) {
		for _, key := range keys {
			if signature.TypeCovered != qtype || signature.KeyTag != key.KeyTag() || tries >= maxVerifications {
				continue
			}
			tries++
			if signature.Verify(key, set) != nil {
				continue
			}
			if signature.ValidityPeriod(now) {
				return nil
			}
			from, to := timestamp(signature.Inception), timestamp(signature.Expiration)
			detail = fmt.Sprintf(": it is expired or early, and holds from %s to %s", from, to)
		}
	}
	return fmt.Errorf("its %s set %w%s", dns.Type(qtype), errSignatures, detail)
}

func timestamp(seconds uint32) string {
	return time.Unix(int64(seconds), 0).UTC().Format(time.RFC3339)
}

func describeKeys(keys []*dns.DNSKEY) string {
	if len(keys) == 0 {
		return "no DNSKEY"
	}
	tags := make([]uint16, len(keys))
	for i, key := range keys {
		tags[i] = key.KeyTag()
	}
	return "keys with the tags " + listOf(tags)
}

func dnssecFix(zone string, keyAnswer []dns.RR, err error) string {
	fix := "in the parent, remove the DS set of " + zone
	if errors.Is(err, errSignatures) {
		return "sign the zone again, with the key that the DS names; or, " + fix
	}
	lead := ", or replace it with"
	for _, key := range dnswalk.Records[*dns.DNSKEY](keyAnswer, zone) {
		if ds := key.ToDS(dns.SHA256); ds != nil && key.Flags&dns.SEP != 0 {
			fix += lead + "\n  " + strings.ReplaceAll(ds.String(), "\t", " ")
			lead = ""
		}
	}
	return fix
}
