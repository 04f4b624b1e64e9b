package kubelet

import (
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

// validate finds values that the kubelet would refuse, and nonsense that it would take.
func validate(name string, values []string) error {
	for _, value := range values {
		// A line break would make two flags of one wherever they are kept one a line.
		if !utf8.ValidString(value) || strings.ContainsFunc(value, func(r rune) bool { return !strconv.IsPrint(r) }) {
			return fmt.Errorf("%.100q holds a line break or another character that cannot be printed", value)
		}
	}
	decoded, err := decode(lookup(name).kind, values)
	if err != nil {
		return err
	}
	switch value := decoded.(type) {
	case []string:
		for _, item := range value {
			if err := validateItem(name, item); err != nil {
				return err
			}
		}
	case string:
		if value != "" {
			return validateItem(name, value)
		}
	case int64:
		if strings.HasSuffix(name, "port") && (value < 0 || value > math.MaxUint16) {
			return fmt.Errorf("%d is not a port number", value)
		}
	}
	return nil
}

func validateItem(name, value string) error {
	switch name {
	case clusterDNS:
		if address, err := parseAddress(value); err != nil || !address.IsUnspecified() && !address.IsMulticast() {
			return err
		}
		return fmt.Errorf("pods cannot reach a DNS server at %s", value)
	case clusterDomain:
		return validateDomain(value)
	case "address", "healthz-bind-address":
		_, err := parseAddress(value)
		return err
	case "node-ip":
		_, err := lastOf(strings.Split(value, ","), func(item string) (netip.Addr, error) { return parseAddress(strings.TrimSpace(item)) })
		return err
	case "tls-min-version":
		if versions := []string{"VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"}; !slices.Contains(versions, value) {
			return expected("one of "+strings.Join(versions, ", "), value)
		}
	case "tls-cipher-suites":
		// The kubelet also keeps Go's former names for two of them.
		former := []string{"TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305", "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305"}
		if !slices.Contains(slices.Concat(suiteNames(tls.CipherSuites()), suiteNames(tls.InsecureCipherSuites()), former), value) {
			return expected("the name of a cipher suite, such as TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", value)
		}
	}
	return nil
}

func parseAddress(value string) (netip.Addr, error) {
	address, err := netip.ParseAddr(value)
	if err != nil || address.Zone() != "" {
		return netip.Addr{}, expected("an IP address", value)
	}
	return address, nil
}

// validateDomain is stricter than dnsname, because the kubelet copies the text into resolv.conf.
func validateDomain(value string) error {
	name, err := dnsname.Parse(value)
	if err != nil {
		return err
	}
	if name != dnsname.Canonical(value) {
		return fmt.Errorf("the kubelet would use %.300q as it stands; write %s", value, name)
	}
	if _, err := netip.ParseAddr(name); err == nil {
		return errors.New(name + " is an address, not a domain")
	}
	return nil
}

func suiteNames(suites []*tls.CipherSuite) []string {
	names := make([]string, len(suites))
	for i, suite := range suites {
		names[i] = suite.Name
	}
	return names
}
