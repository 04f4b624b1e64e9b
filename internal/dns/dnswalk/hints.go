package dnswalk

import (
	"errors"
	"fmt"
	"io"
	"net/netip"

	"github.com/miekg/dns"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

const maxHintsBytes = 1 << 20

// RootServers returns the addresses of the Internet's root servers, as IANA publishes them.
func RootServers() []Host {
	var hosts []Host
	for i, addresses := range [][2]string{
		{"198.41.0.4", "2001:503:ba3e::2:30"},
		{"170.247.170.2", "2801:1b8:10::b"},
		{"192.33.4.12", "2001:500:2::c"},
		{"199.7.91.13", "2001:500:2d::d"},
		{"192.203.230.10", "2001:500:a8::e"},
		{"192.5.5.241", "2001:500:2f::f"},
		{"192.112.36.4", "2001:500:12::d0d"},
		{"198.97.190.53", "2001:500:1::53"},
		{"192.36.148.17", "2001:7fe::53"},
		{"192.58.128.30", "2001:503:c27::2:30"},
		{"193.0.14.129", "2001:7fd::1"},
		{"199.7.83.42", "2001:500:9f::42"},
		{"202.12.27.33", "2001:dc3::35"},
	} {
		hosts = append(hosts, Host{
			Name: fmt.Sprintf("%c.root-servers.net", 'a'+i),
			Glue: []netip.Addr{netip.MustParseAddr(addresses[0]), netip.MustParseAddr(addresses[1])},
		})
	}
	return hosts
}

// ParseHints reads a file in the format of named.root.
func ParseHints(file io.Reader) ([]Host, error) {
	limited := &io.LimitedReader{R: file, N: maxHintsBytes + 1}
	parser := dns.NewZoneParser(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)), ".", "")
	parser.SetDefaultTTL(0)
	var records []dns.RR
	for rr, ok := parser.Next(); ok; rr, ok = parser.Next() {
		records = append(records, rr)
	}
	if limited.N == 0 {
		return nil, errors.New("it is larger than the limit of 1 MiB")
	}
	if err := parser.Err(); err != nil {
		return nil, err
	}
	named, err := HostsOf("", records, records, "")
	if err != nil {
		return nil, fmt.Errorf("it %w", err)
	}
	hosts := lists.Filter(named, hasGlue)
	if len(hosts) == 0 {
		return nil, errors.New(`it names no root server with an address; it needs lines such as ". NS a.root." and "a.root. A 192.0.2.1"`)
	}
	return hosts, nil
}
