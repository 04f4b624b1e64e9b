package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/test/harness"
)

const (
	scannedZones    = 50
	scannedSets     = 100_000
	clustersPerZone = 2
)

// measureScans runs the commands that read whole zones. The last zone's two clusters are gone.
func measureScans(dir string) {
	aws := fakeaws.Start()
	defer aws.Close()
	var all strings.Builder
	live := ""
	for z := range scannedZones {
		zone := aws.AddZone(fakeaws.Zone{ID: fmt.Sprint("Z", z), Name: fmt.Sprintf("z%02d.example.com", z)})
		fillForScan(zone)
		live = all.String()
		for c := range clustersPerZone {
			fmt.Fprintf(&all, manifest, fmt.Sprintf("c%d.%s", c, zone.Name), zone.Name)
		}
	}
	allPath, livePath := filepath.Join(dir, "all.yaml"), filepath.Join(dir, "live.yaml")
	must(os.WriteFile(allPath, []byte(all.String()), 0o644))
	must(os.WriteFile(livePath, []byte(live), 0o644))

	dnsctl := harness.Repo("bin/dnsctl")
	judging := append(serveRoot(dir), "--provider=route53", "-f", livePath)
	printHeading("50 zones, 100,000 sets")
	measure(aws, "precreate of 100 clusters", dnsctl, "precreate", "-f", allPath)
	measure(aws, "list", dnsctl, "list", "--provider=route53")
	measure(aws, "audit", append([]string{dnsctl, "audit"}, judging...)...)
	measure(aws, "prune of 2 clusters", append([]string{dnsctl, "prune", "--owner=", "--older-than=1ns", "--yes"}, judging...)...)
}

// fillForScan makes every fifth set a CNAME. It leaves room for the zone's own two sets, and for its clusters' four each.
func fillForScan(zone *fakeaws.Zone) {
	for i := range scannedSets/scannedZones - 2 - 4*clustersPerZone {
		name := fmt.Sprintf("h%04d.%s", i, zone.Name)
		if i%5 == 0 {
			zone.Put(fakeaws.NewSet(name, 300, "CNAME", fmt.Sprintf("t%d.example.net.", i)))
		} else {
			zone.Put(fakeaws.NewSet(name, 300, "A", "192.0.2.200"))
		}
	}
}

// serveRoot starts a root at which every name exists, and returns the flags that lead to it.
func serveRoot(dir string) []string {
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(err)
	server := &dns.Server{PacketConn: socket, Handler: dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetReply(query)
		reply.Authoritative = true
		must(w.WriteMsg(reply))
	})}
	go func() { must(server.ActivateAndServe()) }()

	hints := filepath.Join(dir, "root.hints")
	must(os.WriteFile(hints, []byte(". 60 NS root.test.\nroot.test. 60 A 127.0.0.1\n"), 0o644))
	_, port, err := net.SplitHostPort(socket.LocalAddr().String())
	must(err)
	return []string{"--root-hints", hints, "--dns-port", port}
}
