package main

import (
	"fmt"
	"strings"

	"github.com/dnsctl/dnsctl/test/harness"
)

// singleTargets are the rows that have one size.
func singleTargets() []line {
	return []line{
		{"route53, one cluster", oneCluster},
		{"route53, a new delegated zone, wildcards", newDelegatedZone},
		{"coredns+file, a zone of 300,000 records", largeZoneFile},
		{"one YAML document of 31 MiB", hugeDocument},
	}
}

func route53() store { return stores()[0] }

func oneCluster() []cell {
	runs := shape{store: route53()}.measure(1)
	first, again := runs[0], runs[1]
	first.atMost(4, float64(first.requests), "requests")
	again.atMost(2, float64(again.requests), "requests")
	first.atMost(40, first.peakMiB, "MiB")
	again.atMost(40, again.peakMiB, "MiB")
	return []cell{first, again}
}

func newDelegatedZone() []cell {
	runs := shape{store: route53(), wildcards: true, delegation: true}.measure(50)
	first, again := runs[0], runs[1]
	first.atMost(14, float64(first.requests), "requests")
	again.atMost(6, float64(again.requests), "requests")
	return []cell{first, again}
}

func largeZoneFile() []cell {
	b := newBench()
	defer b.close()
	server := writeZoneFiles(b, []string{sharedZone})
	var zone strings.Builder
	zone.WriteString(harness.EmptyZone(sharedZone))
	for i := range 300_000 {
		fmt.Fprintf(&zone, "host-%d 300 IN A 10.%d.%d.%d\n", i, i>>16, i>>8&255, i&255)
	}
	file := "zones/" + sharedZone + ".zone"
	b.write(file, zone.String())
	b.write("fleet.yaml", shape{}.documents(1))

	bind := b.run("named-checkzone", nil, "named-checkzone", "-i", "none", sharedZone, file)
	bind.mustExit(0)
	ours := b.apply("1, first run", server, "fleet.yaml")
	ours.atMost(2, ours.cpu.Seconds()/bind.cpu.Seconds(), "times BIND's CPU")
	ours.atMost(1.5, ours.peakMiB/bind.peakMiB, "times BIND's memory")
	return []cell{bind, ours}
}

func hugeDocument() []cell {
	b := newBench()
	defer b.close()
	b.write("huge.yaml", "["+strings.Repeat("1,", 31<<19)+"1]\n")
	c := b.run("refused", nil, harness.Repo("bin/dnsctl"), "render", "-f", "huge.yaml")
	c.mustExit(1)
	c.atMost(300, c.peakMiB, "MiB")
	return []cell{c}
}
