package validate

import (
	"io"
	"net/netip"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
)

// Options say where DNS questions go. The zero value uses the Internet's roots and the system's resolver.
type Options struct {
	// Roots maps the root servers' names to their addresses.
	Roots map[string][]netip.Addr
	// Port is where the servers that a walk finds listen.
	Port     uint16
	Resolver netip.AddrPort
	// NameServers stand in for the zone's own in Status, and for a private zone.
	NameServers []netip.AddrPort
	// RecursiveOnly sends questions to the resolver alone.
	RecursiveOnly bool
	// IgnoreDNS turns every DNS check that fails or is unknown into a warning, in Run and in Served.
	IgnoreDNS bool
	// TLSPort, if not 0, has Status connect to this port at each API name's addresses. A name is Wrong
	// if a certificate there is not for it. Who signed the certificate is not checked.
	TLSPort uint16
	// Progress, if not nil, is told in one line what Await, AwaitChecks or AwaitLive is waiting for,
	// and gets "" when a step of the wait is over. It is called on the caller's goroutine.
	Progress func(message string)
}

func (o Options) report(message string) {
	if o.Progress != nil {
		o.Progress(message)
	}
}

// ParseRootHints reads Options.Roots from a file in the format of named.root.
func ParseRootHints(file io.Reader) (map[string][]netip.Addr, error) {
	hosts, err := dnswalk.ParseHints(file)
	roots := map[string][]netip.Addr{}
	for _, host := range hosts {
		roots[host.Name] = host.Glue
	}
	return roots, err
}

// newClient starts a fresh look at DNS.
func (o Options) newClient() *dnscheck.Client {
	return dnscheck.New(dnscheck.Options{
		Roots: o.Roots, Port: o.Port, Resolver: o.Resolver, NameServers: o.NameServers, RecursiveOnly: o.RecursiveOnly,
	})
}
