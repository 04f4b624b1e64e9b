package test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dnsctl/dnsctl/test/harness"
)

// cloudTree has as many servers on the way as a zone at Route 53, whose parent is there too: 13 roots, and for each of the
// two zones four name servers under four top-level domains. Each of their names is in a zone with four servers of its own.
type cloudTree struct {
	*tree
	// texts and hosts are each zone's records and servers.
	texts    map[string]string
	hosts    map[string][]int
	lastHost int
}

func newCloudTree(t harness.T) *cloudTree {
	n := &cloudTree{tree: newTree(t), texts: map[string]string{}, hosts: map[string][]int{}, lastHost: 100}
	clear(n.Zones)
	n.addZone(".", "", 13)
	for tld, servers := range map[string]int{"com": 13, "net": 13, "org": 6, "uk": 8} {
		n.addZone(tld, ".", servers)
	}
	// The resolver's stand-in asks these two hosts.
	n.addCloudZone("example.com", "com", harness.Parent1)
	n.addCloudZone(dev, "example.com", harness.Server1)
	return n
}

// addZone names the zone's servers inside it.
func (n *cloudTree) addZone(zone, parent string, servers int) {
	for range servers {
		n.lastHost++
		name := fmt.Sprintf("s%d.%s.", n.lastHost, zone)
		if zone == "." {
			name = strings.TrimSuffix(name, "..")
		}
		records := fmt.Sprintf("%s. NS %s\n%[2]s A #.%d\n", strings.TrimSuffix(zone, "."), name, n.lastHost)
		n.texts[zone] += records
		n.hosts[zone] = append(n.hosts[zone], n.lastHost)
		if parent != "" {
			n.texts[parent] += records
		}
	}
}

func (n *cloudTree) addCloudZone(zone, parent string, firstHost int) {
	for i, tld := range []string{"com", "net", "org", "uk"} {
		hosting := fmt.Sprintf("clouddns-%d.%s", firstHost, tld)
		n.addZone(hosting, tld, 4)
		n.texts[hosting] += fmt.Sprintf("ns A #.%d\n", firstHost+i)
		record := fmt.Sprintf("%s. NS ns.%s.\n", zone, hosting)
		n.texts[zone] += record
		n.texts[parent] += record
		n.hosts[zone] = append(n.hosts[zone], firstHost+i)
	}
}

// load gives each server its zone, as it is now.
func (n *cloudTree) load() {
	for zone, hosts := range n.hosts {
		for _, host := range hosts {
			n.Zones[host] = map[string]string{zone: n.texts[zone]}
		}
	}
	n.provided = n.texts[dev]
}

func (n *cloudTree) startFar(t testing.TB, delay time.Duration) *farTree {
	far := startFar(t, n.tree, delay)
	hints := ""
	for _, host := range n.hosts["."] {
		hints += fmt.Sprintf(". 300 NS s%d.\ns%[1]d. 300 A %s.%[1]d\n", host, n.Prefix)
	}
	harness.WriteFile(t, filepath.Join(far.cli.Dir, "root.hints"), hints)
	writeSpec(t, far.cli.Dir, "target: 192.0.2.10", "")
	return far
}
