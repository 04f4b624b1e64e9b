// Package rfc2136 keeps records on a DNS server that takes dynamic updates (RFC 2136), signed with a
// TSIG key (RFC 8945). It is tested on BIND, Knot and PowerDNS.
//
// The protocol has no way to read what is stored. So Get asks queries, and where an answer may differ
// from the stored data, it tests that by an update with only prerequisites, which changes nothing.
// Below transfers the zone. Zones can be neither listed nor created.
package rfc2136

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"

	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const keyFileVariable = "DNSCTL_TSIG_KEY_FILE"

// maxConnections leaves room for others: PowerDNS takes 20 in all by default.
const maxConnections = 4

// Options say where the server and the key are.
type Options struct {
	// Server is the zones' primary, as HOST:PORT.
	Server string
	// KeyFile has one key, as tsig-keygen writes it. The default is the file that DNSCTL_TSIG_KEY_FILE names.
	KeyFile string
}

// Provider is one server, as one key sees it. It closes a connection that has been idle for a second, and so needs no Close.
type Provider struct {
	server string
	key    key
	// slots has an entry for each call that is using the server.
	slots chan struct{}
	idle  chan *connection
	// served has the places that the last read of each found answered from their zone.
	served sync.Map
}

var _ interface {
	dnsprovider.Provider
	dnsprovider.Scanner
	dnsprovider.Browser
	dnsprovider.Locator
	dnsprovider.ServingReviewer
} = (*Provider)(nil)

// New reads the key. It makes no request.
func New(opts Options) (*Provider, error) {
	if _, _, err := net.SplitHostPort(opts.Server); err != nil {
		return nil, errors.New("the server is not given as HOST:PORT")
	}
	path := cmp.Or(opts.KeyFile, os.Getenv(keyFileVariable))
	if path == "" {
		return nil, fmt.Errorf("the TSIG key is missing; name the file that tsig-keygen wrote in keyFile or %s", keyFileVariable)
	}
	key, err := readKey(path)
	if err != nil {
		// The path is not shown, since it is a common slip to give the secret in its place.
		source := "keyFile"
		if opts.KeyFile == "" {
			source = keyFileVariable
		}
		return nil, fmt.Errorf("the TSIG key file that %s names: %w", source, err)
	}
	return &Provider{
		server: strings.ToLower(opts.Server), key: key,
		slots: make(chan struct{}, maxConnections), idle: make(chan *connection, maxConnections),
	}, nil
}

// Traits implements dnsprovider.Provider.
func (*Provider) Traits() dnsprovider.Traits {
	return dnsprovider.Traits{Name: providerurl.RFC2136, FixedZones: true, HoldsDNAME: true, SerialCounts: true}
}

// Locate implements dnsprovider.Locator. The key is part of the place, since BIND may pick a view by it.
func (p *Provider) Locate(dnsprovider.Zone) string {
	return providerurl.RFC2136 + "://" + p.server + "/" + p.key.name
}
