package harness

import (
	"fmt"
	"os"
	"path/filepath"
)

// The tables for rate limits and zone transfers are cut down because NSD fills them as it starts.
const nsdConfig = `remote-control:
 control-enable: no
server:
 username: ""
 zonesdir: %q
 xfrdir: %[1]q
 database: ""
 zonelistfile: list
 xfrdfile: ""
 pidfile: ""
 rrl-ratelimit: 0
 rrl-size: 1
 xfrd-tcp-max: 1
 xfrd-tcp-pipeline: 1
`

// StartNSD serves zone files, given by zone, on port 53 of the addresses. It returns before NSD answers, so that
// several can start side by side.
func StartNSD(t T, dir string, addresses []string, files map[string]string) {
	t.Helper()
	config := fmt.Sprintf(nsdConfig, dir)
	for _, address := range addresses {
		config += fmt.Sprintf(" ip-address: %s\n", address)
	}
	for zone, file := range files {
		config += fmt.Sprintf("zone:\n name: %q\n zonefile: %q\n", zone, file)
	}
	WriteFile(t, filepath.Join(dir, "nsd.conf"), config)
	nsd := Start(t, dir, func() error { return nil }, "nsd", "-d", "-c", "nsd.conf")
	// NSD forks, and takes its children with it only if it is asked to stop.
	t.Cleanup(func() {
		nsd.Signal(os.Interrupt)
		nsd.Exits(0)
	})
}
