package dnscheck

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnssec"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// dnssec judges the chain of signatures as far as the zone's keys.
func (s *survey) dnssec() Check {
	broken := s.trust.Break
	isDelegation := func(end dnswalk.Step) bool { return end.Outcome != dnswalk.Denies }
	isDelegated := slices.ContainsFunc(s.ends(), isDelegation)
	switch {
	case broken != nil && errors.Is(broken.Err, dnssec.ErrNoServer), !isDelegated && (broken == nil || broken.Zone == s.Name):
		return Check{Status: Skip, Message: "the way to the zone has to work first"}
	case broken != nil && errors.Is(broken.Err, dnssec.ErrNoCut) && broken.Zone == s.Name:
		check := rejection(s.Name, *broken)
		check.Fix = s.delegationFix(dnswalk.Display(broken.Parent), "add")
		return check
	case broken != nil:
		return rejection(s.Name, *broken)
	case len(s.trust.PassedOver) > 0:
		unsigned := s.trust.PassedOver[0]
		return passedOver(unsigned.FaultyZone(), unsigned.Split)
	case s.rejectedHost != nil:
		// Unbound does not validate the addresses of name servers that it looks up, and other resolvers do.
		return Check{Status: Warn, Message: "some resolvers cannot use a name server: " + s.rejectedHost.Message, Fix: s.rejectedHost.Fix}
	case s.trust.Unchecked != "":
		return Check{Status: Warn, Message: "the signatures of " + s.trust.Unchecked + " were not checked, as it has an Ed448 " +
			"key, or an RSA key that is short or has a large exponent"}
	case len(s.trust.Unusable) > 0:
		message := "dnsctl and most resolvers cannot use the algorithms of " + describeDS(s.trust.Unusable) + ", so the zone " +
			"counts as unsigned"
		return Check{Status: Warn, Message: message, Fix: "sign with a common algorithm such as ECDSAP256SHA256, or remove the DS"}
	case len(s.trust.Harmless) > 0:
		harmless := s.trust.Harmless[0]
		headline := fmt.Sprintf("the DS of %s does no harm only because a zone above it is unsigned: %v", harmless.Zone, harmless.Err)
		return Check{Status: Warn, Message: contrastKeys(headline, harmless), Fix: dnssecFix(harmless)}
	}
	return Check{Status: Pass}
}

// dnssecOfWholeZone is for a check that knows no names. The SOA stands for the zone's other sets,
// and the resolver for those with trust anchors of their own.
func (s *survey) dnssecOfWholeZone() Check {
	check := s.dnssec()
	if check.Status != Pass && check.Status != Warn {
		return check
	}
	if ofSOA := s.signaturesOfSOA(); ofSOA != nil && (ofSOA.Status == Fail || check.Status == Pass) {
		return *ofSOA
	}
	if ofNS := s.rejectedNSSet(); ofNS != nil {
		return *ofNS
	}
	if !s.trust.SawKeys || len(s.workingAddresses()) == 0 || !s.resolver.rejectsForDNSSEC() {
		return check
	}
	rejected := s.resolver.dnssecFailure()
	// dnsctl has verified all that a cold resolver would from the root's keys, so this one goes by something else.
	if s.trust.HasSignedRoot && s.trust.Unchecked == "" {
		finding := "the signatures hold now"
		if !s.trust.IsSecure() {
			finding = "no DS set leads to the zone now, so its signatures count only under a trust anchor of the resolver's own"
		}
		rejected.Status = Warn
		rejected.Fix = finding + "; flush " + s.Name + " and the zones above it from the resolver's cache, " +
			"or wait for that to expire; if it lasts, check the resolver's trust anchors and its clock"
	}
	return rejected
}

func (s *survey) signaturesOfSOA() *Check {
	var signatures Signatures
	for _, addr := range s.reachedAddresses() {
		var rejected *Check
		if err := s.trust.Verify(s.probes[addr].soaReply, s.Name, dns.TypeSOA); err != nil {
			rejected = new(badSignature(s.Name, addr.String(), err))
		}
		signatures.Add(addr, s.probes[addr].soaReply, rejected)
	}
	return signatures.verdict(s.Name, s.trust)
}

// rejectedNSSet is nil unless the zone's own NS set is badly signed at every server. It is only a
// warning, since a cold resolver goes by the parent's set.
func (s *survey) rejectedNSSet() *Check {
	var rejected *Check
	for _, addr := range s.reachedAddresses() {
		if len(s.probes[addr].servers) == 0 {
			continue
		}
		err := s.trust.Verify(s.probes[addr].nsReply, s.Name, dns.TypeNS)
		if err == nil {
			return nil
		}
		headline := err.Error() + ", so a validating resolver may fail on the whole zone once it is asked for the NS set"
		rejected = &Check{Status: Warn, Message: headline, Fix: "sign the zone again, and see that its servers load it"}
	}
	return rejected
}

func badSignature(name, server string, err error) Check {
	return Check{
		Status: Fail,
		Message: contrast("validating resolvers reject "+name+": "+err.Error(), "a signature by the zone's keys that holds now",
			"none at "+server),
		Fix: "sign the zone again, and see that " + server + " loads it, and that all its servers have the same keys",
	}
}

// rejection is the finding for a break on the way to a name.
func rejection(name string, broken dnssec.Break) Check {
	zone := dnswalk.Display(broken.Zone)
	if dnswalk.Unasked(broken.Err) || errors.Is(broken.Err, dnssec.ErrNoServer) {
		message := fmt.Sprintf("the signatures of %s could not be checked: %v", zone, broken.Err)
		return Check{Status: Unknown, Message: message, IsPastLimit: errors.Is(broken.Err, dnswalk.ErrLimit)}
	}
	headline := fmt.Sprintf("validating resolvers reject %s: %v", zone, broken.Err)
	if len(broken.Sound) > 0 {
		headline = fmt.Sprintf("validating resolvers that ask %s may reject %s: %v", listOf(broken.Faulty), zone, broken.Err)
	}
	if broken.Zone != name {
		headline = "the chain breaks above " + name + ": " + headline
	}
	check := Check{Status: Fail}
	parent := dnswalk.Display(broken.Parent)
	switch {
	case broken.Server.IsValid():
		check.Message, check.Fix = contrastKeys(headline, broken), dnssecFix(broken)
	case !broken.ParentServer.IsValid(), !isParentsFault(broken.Err):
		check.Message = contrast(headline, "replies about its DS set and its keys", broken.Err.Error())
		check.Fix = "have the servers of " + zone + " and of the zone above it answer for DS and DNSKEY, over UDP and TCP"
	default:
		seen := fmt.Sprintf("%s, and no valid signature for that  (at %s)", describeDS(broken.DS), broken.ParentServer)
		if errors.Is(broken.Err, dnssec.ErrNoCut) {
			seen = fmt.Sprintf("a signed denial of its NS set  (at %s)", broken.ParentServer)
		}
		check.Message = contrast(headline, "a signed DS set, or a signed proof of a delegation without one", seen)
		check.Fix = "sign " + parent + " again, with the NS set of " + zone + " in it"
		if len(broken.Sound) > 0 {
			check.Fix = oddSignerFix(broken.Split)
		}
	}
	return check
}

func isParentsFault(err error) bool {
	return errors.Is(err, dnssec.ErrSignatures) || errors.Is(err, dnssec.ErrNoProof) || errors.Is(err, dnssec.ErrNoCut)
}

func contrastKeys(headline string, broken dnssec.Break) string {
	expected := "keys that sign themselves"
	if broken.Zone != "" {
		expected = fmt.Sprintf("a key with valid signatures for %s  (at the parent's %s)", describeDS(broken.DS), broken.ParentServer)
	}
	seen := "no DNSKEY"
	if len(broken.Keys) > 0 {
		seen = "keys with the tags " + listOf(lists.Map(broken.Keys, (*dns.DNSKEY).KeyTag))
	}
	return contrast(headline, expected, fmt.Sprintf("%s  (at %s)", seen, broken.Server))
}

func describeDS(set []*dns.DS) string {
	if len(set) == 0 {
		return "no DS"
	}
	return listOf(lists.SortedSet(lists.Map(set, func(ds *dns.DS) string {
		return fmt.Sprintf("DS %d %d %d %.16s...", ds.KeyTag, ds.Algorithm, ds.DigestType, strings.ToUpper(ds.Digest))
	})))
}

func oddSignerFix(split dnssec.Split) string {
	return fmt.Sprintf("all holds at %s; have %s serve the same signed zone", listOf(split.Sound), listOf(split.Faulty))
}

func dnssecFix(broken dnssec.Break) string {
	fix := placeOfDelegation(broken.Zone, "the parent") + ", remove the DS set of " + broken.Zone
	switch {
	case len(broken.Sound) > 0:
		return oddSignerFix(broken.Split)
	case broken.Zone == "":
		return "sign the root again, and see that this machine's clock is right"
	case errors.Is(broken.Err, dnssec.ErrSignatures):
		return "sign the zone again, with the key that the DS names; or, " + fix
	}
	lead := ", or replace it with"
	for _, key := range broken.Keys {
		if ds := key.ToDS(dns.SHA256); ds != nil && key.Flags&dns.SEP != 0 {
			fix += lead + "\n  " + strings.ReplaceAll(ds.String(), "\t", " ")
			lead = ""
		}
	}
	return fix
}
