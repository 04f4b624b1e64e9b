package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/harness"
)

// zoneMaking says who can make a store's zones.
type zoneMaking int

const (
	byEither zoneMaking = iota
	onlyByDnsctl
	onlyByItsOwner
)

// store is one kind of provider.
type store struct {
	name           string
	zones          zoneMaking
	assignsServers bool
	// isPlainOnly is for a store that holds no wildcard, delegation or PTR record.
	isPlainOnly bool
	// listsNoZones is for a store on which prune has to be told each zone.
	listsNoZones bool
	// zoneID is for a store whose zones may share a name. It gives that of each zone that start makes.
	zoneID func(place int) string
	// maxRequests, if not nil, is the target for creating so many zones.
	maxRequests func(zones int) float64
	start       func(b *bench, zones []string) server
}

// server is a store that runs.
type server struct {
	env, flags []string
	// count, if not nil, gives a cell the requests of the run that has just ended.
	count func(*cell)
}

func provider(url string) []string { return []string{"--provider", url} }

func stores() []store {
	return []store{
		{name: "route53", assignsServers: true, start: startRoute53, zoneID: route53ID},
		{name: "clouddns", assignsServers: true, start: startCloudDNS, zoneID: cloudDNSID},
		{name: "coredns+file", start: writeZoneFiles},
		{name: "coredns+file by auto", zones: onlyByItsOwner, start: writeRelativeZoneFiles},
		{name: "coredns+etcd", zones: onlyByItsOwner, isPlainOnly: true, start: startEtcd},
		{name: "coredns+k8s", zones: onlyByDnsctl, start: startKubernetes, maxRequests: func(n int) float64 { return float64(2*n + 10) }},
		{name: "rfc2136", zones: onlyByItsOwner, listsNoZones: true, start: startBIND},
	}
}

func route53ID(place int) string  { return fmt.Sprint("ZGRID", place) }
func cloudDNSID(place int) string { return fmt.Sprint("zone-", place) }

func startRoute53(b *bench, zones []string) server {
	aws := fakeaws.Start()
	b.Cleanup(aws.Close)
	for i, zone := range zones {
		aws.AddZone(fakeaws.Zone{ID: route53ID(i), Name: zone})
	}
	return server{testenv.Env(aws.URL), provider("route53"), func(c *cell) { c.requests = len(aws.TakeCalls()) }}
}

func startCloudDNS(b *bench, zones []string) server {
	gcp := fakegcp.Start()
	b.Cleanup(gcp.Close)
	for i, zone := range zones {
		gcp.AddZone("grid-project", fakegcp.ManagedZone{Name: cloudDNSID(i), DNSName: zone + "."})
	}
	return server{nil, provider("clouddns://grid-project?endpoint=" + gcp.URL), func(c *cell) { c.requests = len(gcp.TakeCalls()) }}
}

func writeZoneFiles(b *bench, zones []string) server {
	var corefile strings.Builder
	for _, zone := range zones {
		file := filepath.Join("zones", zone+".zone")
		b.write(file, harness.EmptyZone(zone))
		fmt.Fprintf(&corefile, "%s {\n\tfile %s\n}\n", zone, filepath.Join(b.dir, file))
	}
	b.write("zones/Corefile", corefile.String())
	return server{flags: provider("coredns+file://zones")}
}

// writeRelativeZoneFiles leaves it to an auto plugin to find the files. They have no $ORIGIN, so each could be another zone's too.
func writeRelativeZoneFiles(b *bench, zones []string) server {
	for _, zone := range zones {
		_, relative, _ := strings.Cut(harness.EmptyZone(zone), "\n")
		b.write(filepath.Join("zones", "db."+zone), relative)
	}
	b.write("zones/Corefile", fmt.Sprintf(". {\n\tauto {\n\t\tdirectory %s\n\t}\n}\n", filepath.Join(b.dir, "zones")))
	return server{flags: provider("coredns+file://zones")}
}

func startBIND(b *bench, zones []string) server {
	files := map[string]string{}
	for _, zone := range zones {
		files[zone] = harness.EmptyZone(zone)
	}
	bind := harness.StartBIND(b, b.dir, harness.PrimaryOptions{Zones: files})
	addr, messages := countMessages(b, bind.Addr)
	url := strings.Replace(bind.URL, bind.Addr, addr, 1)
	return server{nil, provider(url), func(c *cell) { c.requests = int(messages.Swap(0)) }}
}

func startEtcd(b *bench, _ []string) server {
	addr := harness.StartEtcd(b, b.dir)
	counted := etcdRequests(b, addr)
	return server{nil, provider("coredns+etcd://" + addr), func(c *cell) {
		total := etcdRequests(b, addr)
		c.requests, counted = total-counted, total
	}}
}

const coreDNSObjects = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns, namespace: kube-system},
  data: {Corefile: ".:53 {\n\tkubernetes cluster.local\n\treload\n}\n"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  selector: {matchLabels: {app: dns}}
  template:
    metadata: {labels: {app: dns}}
    spec:
      containers: [{name: dns, image: dns, args: [-conf, /etc/coredns/Corefile], volumeMounts: [{name: c, mountPath: /etc/coredns}]}]
      volumes: [{name: c, configMap: {name: coredns}}]
`

// startKubernetes counts requests in dnsctl's log, since the API server's figures include its own.
func startKubernetes(b *bench, zones []string) server {
	k := harness.StartKubernetes(b, b.dir)
	k.Apply(b, coreDNSObjects)
	s := server{env: k.Admin.Env(), flags: append(provider("coredns+k8s://kube-system/coredns"), "-v=2")}
	for _, zone := range zones {
		const seed = "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: seed.%s}, " +
			"spec: {zone: {name: %[1]s, create: true}}}"
		b.write("seed.yaml", fmt.Sprintf(seed, zone))
		if seeded := b.apply("", s, "seed.yaml"); seeded.exitCode != 0 {
			b.Fatalf("creating %s: %s", zone, seeded.stderr)
		}
	}

	generation := func() int {
		var workload struct{ Metadata struct{ Generation int } }
		k.Get(b, "/apis/apps/v1/namespaces/kube-system/deployments/coredns", &workload)
		return workload.Metadata.Generation
	}
	last := generation()
	s.count = func(c *cell) {
		c.requests = strings.Count(c.stderr, "] kubernetes: ")
		now := generation()
		c.atMost(1, float64(now-last), "restarts of the pods")
		last = now
	}
	return s
}
