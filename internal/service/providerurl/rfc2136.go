package providerurl

import (
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

// splitServer takes a URL's place or a pattern's. The port defaults to that of DNS.
func splitServer(place string) (host, port string, err error) {
	place = strings.ToLower(strings.TrimSuffix(place, "/"))
	if !strings.Contains(place, ":") || strings.HasSuffix(place, "]") {
		place += ":53"
	}
	host, port, err = net.SplitHostPort(place)
	if addr, notAddress := netip.ParseAddr(host); notAddress == nil {
		host = addr.String()
	}
	return host, port, err
}

func parseServer(place string) (string, error) {
	if strings.Contains(place, "@") {
		return "", errors.New("the key goes in a file, which keyFile or DNSCTL_TSIG_KEY_FILE names, and not in the URL")
	}
	errForm := errors.New("the server is not HOST or HOST:PORT, such as ns1.example.com or [2001:db8::53]:5353")
	host, text, err := splitServer(place)
	if err != nil {
		return "", errForm
	}
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return "", errForm
	}
	if addr, err := netip.ParseAddr(host); err != nil || addr.Zone() != "" {
		name, err := dnsname.Parse(host)
		if err != nil {
			return "", errForm
		}
		// A final dot keeps the system's search list out of the look-up.
		if strings.HasSuffix(host, ".") {
			name += "."
		}
		host = name
	}
	return net.JoinHostPort(host, strconv.FormatUint(port, 10)), nil
}

func matchesServer(pattern, server string) bool {
	hostPattern, portPattern, err := splitServer(pattern)
	host, port, _ := net.SplitHostPort(server)
	return err == nil && matches(dnsname.Canonical(hostPattern), dnsname.Canonical(host)) && matches(portPattern, port)
}
