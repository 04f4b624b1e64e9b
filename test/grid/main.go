// Command grid measures how dnsctl's cost grows with a fleet, on each store and in each shape, and marks
// what misses its target. It needs GNU time, etcd, kube-apiserver, BIND and named-checkzone.
package main

import (
	"flag"
	"fmt"
	"log"
	"regexp"
	"sync"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// line is one row of the report.
type line struct {
	title   string
	measure func() []cell
}

func main() {
	only := flag.String("only", "", "measure only the rows whose title matches this regular expression")
	largest := flag.Int("up-to", 1000, "the largest fleet")
	fullSize := flag.String("full-size", `^coredns\+file, one zone`,
		"the shapes in which to run 10,000 clusters of 40 sets, as a regular expression; some take hours")
	atOnce := flag.Int("parallel", 4, "rows to measure at once; most of a cloud's time is spent waiting for its rate limit")
	flag.Parse()
	wanted, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	wantedAtFullSize, err := regexp.Compile(*fullSize)
	if err != nil {
		log.Fatal(err)
	}

	lines := append(singleTargets(), fullSizeLines(wantedAtFullSize)...)
	for _, s := range allShapes() {
		lines = append(lines, line{s.String(), func() []cell { return s.measureUpTo(*largest) }})
	}
	lines = lists.Filter(lines, func(l line) bool { return wanted.MatchString(l.title) })

	fmt.Printf("%-58s %-22s %8s %8s %8s %8s\n", "", "", "requests", "wall s", "CPU s", "peak MiB")
	var printing sync.Mutex
	cells, missed := 0, 0
	parallel.Each(lines, *atOnce, func(l line) {
		measured := l.measure()
		printing.Lock()
		defer printing.Unlock()
		for _, c := range measured {
			fmt.Printf("%-58s %s\n", l.title, c)
			cells++
			missed += min(len(c.misses), 1)
		}
	})
	fmt.Printf("%d of %d cells miss a target.\n", missed, cells)
}
