//go:build e2e

package worlds

import (
	"fmt"
	"net"
	"path/filepath"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

// serve writes the files to dir, and runs the name servers until the test ends.
func (s site) serve(t *testing.T, dir string, l layout) {
	t.Helper()
	for name, text := range l.files {
		harness.WriteFile(t, filepath.Join(dir, name), text)
	}
	for _, h := range l.silent {
		for _, address := range s.listenAddresses(h) {
			harness.ServeDNS(t, net.JoinHostPort(address, "53"), func(dns.ResponseWriter, *dns.Msg) {})
		}
	}

	// Starting NSD is much of a world's cost, so hosts with the same files share one.
	twins := map[string][]host{}
	for h, files := range l.served {
		twins[fmt.Sprint(files)] = append(twins[fmt.Sprint(files)], h)
	}
	for _, hosts := range twins {
		files := map[string]string{}
		for zone, file := range l.served[hosts[0]] {
			files[zone] = filepath.Join(dir, file)
		}
		harness.StartNSD(t, filepath.Join(dir, fmt.Sprint("host", hosts[0])), s.listenAddresses(hosts...), files)
	}
	for _, hosts := range twins {
		harness.Eventually(t, func() error {
			_, err := harness.Ask(net.JoinHostPort(s.network.ipv4(hosts[0]), "53"), "invalid", "A")
			return err
		})
	}
}

// listenAddresses has both families. The records decide which of them is used.
func (s site) listenAddresses(hosts ...host) []string {
	var list []string
	for _, h := range hosts {
		list = append(list, s.network.ipv4(h), s.network.ipv6(h))
	}
	return list
}
