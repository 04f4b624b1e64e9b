// Package rdata converts record values between zone-file notation and the canonical form
// that dnsprovider.RecordSet describes.
package rdata

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

// Notation is a dialect of zone-file notation. Its value is the base of its \DDD escapes.
type Notation int

// The dialects that the stores use.
const (
	RFC1035 Notation = 10
	Route53 Notation = 8
)

// Decode returns the canonical form of a stored value. What it can't read, it returns unchanged.
func (n Notation) Decode(recordType, text string) string {
	switch recordType {
	case "TXT":
		return n.unquote(text)
	case "CNAME", "NS", "DNAME", "PTR":
		return dnsname.Canonical(text)
	case "A", "AAAA", "SRV", "CAA":
		if value, err := Parse(recordType, text); err == nil {
			return value
		}
	}
	return text
}

// Value returns the canonical value of a record.
func Value(rr dns.RR) string {
	// Most of a large zone is of this type, and the way through text takes several times as long.
	if address, ok := rr.(*dns.A); ok && address.A != nil {
		return address.A.String()
	}
	// The text of an unknown type (RFC 3597) does not start with that of its header.
	if unknown, ok := rr.(*dns.RFC3597); ok {
		return strings.TrimSpace(fmt.Sprintf(`\# %d %s`, len(unknown.Rdata)/2, unknown.Rdata))
	}
	return RFC1035.Decode(dns.Type(rr.Header().Rrtype).String(), strings.TrimPrefix(rr.String(), rr.Header().String()))
}

// WritableTypes returns the types that dnsctl writes and an inventory may list.
func WritableTypes() []string {
	return []string{"A", "AAAA", "CNAME", "TXT", "SRV", "CAA", "PTR"}
}

// IsAddressOrCNAME reports whether records of this type decide where a name leads.
func IsAddressOrCNAME(recordType string) bool {
	return recordType == "A" || recordType == "AAAA" || recordType == "CNAME"
}

// Encode writes a canonical value in the notation.
func (n Notation) Encode(recordType, value string) string {
	switch recordType {
	case "TXT":
		return n.quote(value)
	case "CNAME", "NS", "DNAME", "SRV", "PTR":
		return strings.TrimSuffix(value, ".") + "."
	}
	return value
}

// Parse checks a value as a person typed it and returns its canonical form.
func Parse(recordType, text string) (string, error) {
	switch recordType {
	case "A", "AAAA":
		addr, err := ParseAddress(text)
		if err != nil {
			return "", err
		}
		if AddressType(addr) != recordType {
			return "", fmt.Errorf("%s belongs in a record of type %s, not %s", addr, AddressType(addr), recordType)
		}
		return addr.String(), nil
	case "CNAME":
		return ParseHost(text)
	case "PTR":
		// One that is adopted may lead to a name of one label, such as localhost.
		return dnsname.Parse(text)
	case "TXT":
		return text, nil
	case "SRV":
		return parseSRV(text)
	case "CAA":
		return parseCAA(text)
	}
	return "", fmt.Errorf("dnsctl does not write %s records", recordType)
}

// ParseAddress reads an IP address that a record can hold.
func ParseAddress(text string) (netip.Addr, error) {
	addr, err := netip.ParseAddr(strings.TrimSpace(text))
	switch {
	case err != nil, addr.Zone() != "":
		return netip.Addr{}, fmt.Errorf("%.100q is not an IP address", text)
	case addr.Is4In6():
		return netip.Addr{}, fmt.Errorf("%q is an IPv4 address in IPv6 form; write %s", text, addr.Unmap())
	}
	return addr, nil
}

// AddressType returns the type of the record that holds addr.
func AddressType(addr netip.Addr) string {
	if addr.Is4() {
		return "A"
	}
	return "AAAA"
}

// ParseHost reads the full name of a host that a record points at.
func ParseHost(text string) (string, error) {
	host, err := dnsname.Parse(text)
	if err != nil {
		return "", err
	}
	dot := strings.LastIndexByte(host, '.')
	// Without this, a mistyped address such as 192.0.2.300 would become a CNAME.
	if strings.Trim(host[dot+1:], "0123456789") == "" {
		return "", fmt.Errorf("%q is not a host name: it ends in a number", text)
	}
	if dot < 0 {
		return "", fmt.Errorf("%q is not a full host name", text)
	}
	return host, nil
}

func parseSRV(text string) (string, error) {
	fields := strings.Fields(text)
	if len(fields) != 4 {
		return "", fmt.Errorf(`%.100q is not of the form "PRIORITY WEIGHT PORT HOST"`, text)
	}
	for i, what := range []string{"priority", "weight", "port"} {
		number, err := strconv.ParseUint(fields[i], 10, 16)
		if err != nil {
			return "", fmt.Errorf("the %s %.100q is not a number from 0 to 65535", what, fields[i])
		}
		fields[i] = strconv.FormatUint(number, 10)
	}
	// A lone dot says that there is no such service (RFC 2782).
	if fields[3] != "." {
		host, err := ParseHost(fields[3])
		if err != nil {
			return "", err
		}
		fields[3] = host
	}
	return strings.Join(fields, " "), nil
}

var caaValue = regexp.MustCompile(`^\s*(\d+)\s+([A-Za-z0-9]{1,15})\s+(?:"([ !#-\[\]-~]*)"|([!#-\[\]-~]+))\s*$`)

func parseCAA(text string) (string, error) {
	match := caaValue.FindStringSubmatch(text)
	if match == nil || len(match[3]+match[4]) > maxString {
		return "", fmt.Errorf(`%.100q is not of the form FLAGS TAG "VALUE", `+
			`with a value of up to 255 ASCII characters and no quote or backslash in it`, text)
	}
	flags, err := strconv.ParseUint(match[1], 10, 8)
	if err != nil {
		return "", errors.New("the flags of a CAA value are a number from 0 to 255")
	}
	return fmt.Sprintf(`%d %s "%s"`, flags, strings.ToLower(match[2]), match[3]+match[4]), nil
}
