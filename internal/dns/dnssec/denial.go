package dnssec

import (
	"bytes"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

// This file reads the NSEC (RFC 4035) and NSEC3 (RFC 5155) records that prove an absence.

const (
	// maxDenials is more than any proof needs.
	maxDenials = 8
	// maxIterations is where resolvers stop hashing, and treat the answer as unsigned (RFC 9276).
	maxIterations = 150
	optOut        = 1
)

// denials are the records of a reply's authority section whose signatures hold.
type denials struct {
	nsec  []*dns.NSEC
	nsec3 []*dns.NSEC3
	// tooCostly is set if there were NSEC3 records with more than maxIterations.
	tooCostly bool
}

func (k keyring) denialsIn(reply *dns.Msg) denials {
	var found denials
	seen := 0
	for _, rr := range reply.Ns {
		header := rr.Header()
		if header.Rrtype != dns.TypeNSEC && header.Rrtype != dns.TypeNSEC3 || seen == maxDenials {
			continue
		}
		seen++
		if _, err := k.verify(reply.Ns, dnsname.Canonical(header.Name), header.Rrtype); err != nil {
			continue
		}
		switch record := rr.(type) {
		case *dns.NSEC:
			found.nsec = append(found.nsec, record)
		case *dns.NSEC3:
			if record.Iterations > maxIterations {
				found.tooCostly = true
			} else {
				found.nsec3 = append(found.nsec3, record)
			}
		}
	}
	return found
}

// absence is what a signed zone proves of a name that has no DS set.
type absence int

const (
	unproven absence = iota
	// unsignedCut is a delegation with no DS set, below which nothing need be signed.
	unsignedCut
	// noCut is a name that is no delegation, or that does not exist.
	noCut
)

func (d denials) absenceOfDS(name string) absence {
	if types, exists := d.typesAt(name); exists {
		switch {
		case slices.Contains(types, dns.TypeDS), slices.Contains(types, dns.TypeSOA):
			return unproven
		case slices.Contains(types, dns.TypeNS):
			return unsignedCut
		}
		return noCut
	}
	if d.nsecSpans(name) {
		return noCut
	}
	if d.tooCostly {
		return unsignedCut
	}
	// The closest encloser proof: an ancestor exists, and the next name down from it has no NSEC3 record.
	for _, nextCloser := range dnsname.PathBelow(name, "") {
		if _, exists := d.typesAt(dnsname.Parent(nextCloser)); !exists {
			continue
		}
		switch span := d.nsec3Spanning(nextCloser); {
		case span == nil:
			return unproven
		case span.Flags&optOut != 0:
			return unsignedCut
		}
		return noCut
	}
	return unproven
}

// proveAbsent reports whether the name, which is one label below a wildcard's parent, does not exist.
func (d denials) proveAbsent(name string) bool {
	return d.nsecSpans(name) || d.nsec3Spanning(name) != nil || d.tooCostly
}

func (d denials) typesAt(name string) (types []uint16, exists bool) {
	for _, nsec := range d.nsec {
		if dnsname.Canonical(nsec.Hdr.Name) == name {
			return nsec.TypeBitMap, true
		}
	}
	for _, nsec3 := range d.nsec3 {
		if ownerHash(nsec3) == hashOf(name, nsec3) {
			return nsec3.TypeBitMap, true
		}
	}
	return nil, false
}

func (d denials) nsecSpans(name string) bool {
	return slices.ContainsFunc(d.nsec, func(nsec *dns.NSEC) bool {
		return isBetween(nsec.Hdr.Name, dns.Fqdn(name), nsec.NextDomain, compareNames)
	})
}

// nsec3Spanning does not use NSEC3.Cover, which is false in the root zone and true for a match.
func (d denials) nsec3Spanning(name string) *dns.NSEC3 {
	for _, nsec3 := range d.nsec3 {
		hash := hashOf(name, nsec3)
		if hash != "" && isBetween(ownerHash(nsec3), hash, strings.ToUpper(nsec3.NextDomain), strings.Compare) {
			return nsec3
		}
	}
	return nil
}

func ownerHash(nsec3 *dns.NSEC3) string {
	label, _, _ := strings.Cut(nsec3.Hdr.Name, ".")
	return strings.ToUpper(label)
}

func hashOf(name string, nsec3 *dns.NSEC3) string {
	return dns.HashName(dns.Fqdn(name), nsec3.Hash, nsec3.Iterations, nsec3.Salt)
}

// isBetween allows for the last record of a chain, whose next name is the first.
func isBetween(owner, name, next string, compare func(a, b string) int) bool {
	isAfter, isBefore := compare(owner, name) < 0, compare(name, next) < 0
	if compare(owner, next) < 0 {
		return isAfter && isBefore
	}
	return isAfter || isBefore
}

// compareNames is the canonical order of RFC 4034, 6.1.
func compareNames(a, b string) int {
	return slices.CompareFunc(labelsFromTheRoot(a), labelsFromTheRoot(b), bytes.Compare)
}

func labelsFromTheRoot(name string) [][]byte {
	wire := make([]byte, 256)
	if _, err := dns.PackDomainName(dns.CanonicalName(name), wire, 0, nil, false); err != nil {
		return nil
	}
	var labels [][]byte
	for wire[0] != 0 {
		end := 1 + int(wire[0])
		labels, wire = append(labels, wire[1:end]), wire[end:]
	}
	slices.Reverse(labels)
	return labels
}
