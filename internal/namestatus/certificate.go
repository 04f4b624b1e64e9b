package namestatus

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

const (
	handshakeTimeout = 5 * time.Second
	maxHandshakes    = 16
)

// presented is the certificate that one address shows for a name, or the reason that it showed none.
type presented struct {
	address     netip.AddrPort
	certificate *x509.Certificate
	err         error
}

func fetchCertificates(ctx context.Context, name string, addresses []netip.Addr, port uint16) []presented {
	return parallel.Map(addresses[:min(len(addresses), maxHandshakes)], func(addr netip.Addr) presented {
		return fetchCertificate(ctx, name, netip.AddrPortFrom(addr, port))
	})
}

func fetchCertificate(ctx context.Context, name string, address netip.AddrPort) presented {
	ctx, cancel := context.WithTimeoutCause(ctx, handshakeTimeout, errors.New("does not answer"))
	defer cancel()
	shown := presented{address: address}
	dialer := tls.Dialer{Config: &tls.Config{
		ServerName: name,
		// A cluster has a CA of its own, and nothing is sent over this connection.
		InsecureSkipVerify: true,
		// The handshake may fail later, on a server that demands a client's certificate.
		VerifyConnection: func(state tls.ConnectionState) error {
			shown.certificate = state.PeerCertificates[0]
			return nil
		},
	}}
	conn, err := dialer.DialContext(ctx, "tcp", address.String())
	if err == nil {
		conn.Close()
	}
	if shown.certificate == nil {
		shown.err = cmp.Or(context.Cause(ctx), err)
	}
	return shown
}

// lacksIPv6 reports whether the failure is this machine's.
func (p presented) lacksIPv6() bool {
	return p.address.Addr().Is6() && dnswalk.HasNoRoute(p.err)
}

// judgeCertificates returns the result of a live name, once its servers have shown their certificates.
func judgeCertificates(result Result, shown []presented) Result {
	other := lists.Find(shown, func(p presented) bool { return p.err == nil && p.certificate.VerifyHostname(result.Name) != nil })
	unreached := lists.Find(shown, func(p presented) bool { return p.err != nil && !p.lacksIPv6() })
	switch {
	case other != nil:
		names := cmp.Or(strings.Join(other.certificate.DNSNames, ", "), "no DNS name")
		result.State = Wrong
		result.Message = fmt.Sprintf("resolves to %s, whose certificate is for other names\nexpected  %s\nseen      %s  (at %s)",
			other.address.Addr(), result.Name, names, other.address)
		result.Fix = "add the name to the API server's certificate (additionalSans in kops, certSANs in kubeadm), " +
			"or point it at the right server"
	case unreached != nil:
		result.State = Unasked
		result.Message = fmt.Sprintf("resolves, but the certificate at %s could not be read: %v", unreached.address, unreached.err)
	case len(shown) == 0:
		result.State, result.Message = Unasked, "no address is known at which to read its certificate"
	case slices.ContainsFunc(shown, presented.lacksIPv6):
		result.Warnings = append(result.Warnings, "this machine has no IPv6, so no certificate was read at an IPv6 address")
	}
	return result
}
