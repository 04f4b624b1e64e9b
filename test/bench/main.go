// Command bench runs the built dnsctl against the Route 53 fake, with 50 ms of latency and the
// documented rate limits, beside a baseline that reads as kops does. It needs GNU time and kubectl.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/harness"
)

const (
	zoneName = "dev.example.com"
	zones    = 500
	sets     = 10_000
	latency  = 50 * time.Millisecond
)

const manifest = "---\n{apiVersion: kops.k8s.io/v1alpha2, kind: Cluster, metadata: {name: %s}, spec: {cloudProvider: aws, dnsZone: %s}}\n"

func main() {
	baselineUpTo := flag.Int("baseline-up-to", 1, "run the baseline for fleets of up to this many clusters; it takes 4 s a cluster")
	asBaseline := flag.Bool("baseline", false, "be the baseline, for the clusters named as arguments")
	flag.Parse()
	if *asBaseline {
		must(readAsKopsDoes(flag.Args()))
		return
	}
	dir, err := os.MkdirTemp("", "dnsctl-bench")
	must(err)
	defer os.RemoveAll(dir)

	printHeading("precreate")
	for _, fleet := range []struct {
		title    string
		clusters int
		name     func(i int) string
	}{
		{"1 cluster", 1, neighbour},
		{"100 neighbours", 100, neighbour},
		{"100 scattered", 100, func(i int) string { return fmt.Sprintf("h%04dc.%s", i*sets/100, zoneName) }},
		{"1,000 neighbours", 1000, neighbour},
	} {
		var names []string
		var spec strings.Builder
		for i := range fleet.clusters {
			names = append(names, fleet.name(i))
			fmt.Fprintf(&spec, manifest, names[i], zoneName)
		}
		path := filepath.Join(dir, "fleet.yaml")
		must(os.WriteFile(path, []byte(spec.String()), 0o644))
		twice(fleet.title, harness.Repo("bin/dnsctl"), "precreate", "-f", path)
		if fleet.clusters <= *baselineUpTo {
			twice(fleet.title+", baseline", append([]string{os.Args[0], "-baseline"}, names...)...)
		}
	}
	measureScans(dir)
	compareStartUp()
	info, err := os.Stat(harness.Repo("bin/dnsctl"))
	must(err)
	fmt.Printf("bin/dnsctl, with symbols: %.1f MB\n", float64(info.Size())/1e6)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func neighbour(i int) string { return fmt.Sprintf("c%d.h5000.%s", i, zoneName) }

// twice measures a command on a fresh account, and again with nothing left to do.
func twice(title string, command ...string) {
	aws := fakeaws.Start()
	defer aws.Close()
	zone := aws.AddZone(fakeaws.Zone{ID: "ZDEV", Name: zoneName})
	for i := range zones - 1 {
		aws.AddZone(fakeaws.Zone{ID: fmt.Sprint("Z", i), Name: fmt.Sprintf("%c%d.example.com", "az"[i%2], i)})
	}
	for i := range sets - 2 {
		zone.Put(fakeaws.NewSet(fmt.Sprintf("h%04d.%s", i, zoneName), 300, "A", "192.0.2.200"))
	}
	measure(aws, title, command...)
	measure(aws, title+", no-op", command...)
}

func printHeading(title string) {
	fmt.Printf("\n%-40s %8s %9s %9s %9s %9s\n", title, "requests", "throttled", "wall", "CPU", "peak MiB")
}

// measure runs a command, and prints its row.
func measure(aws *fakeaws.Server, title string, command ...string) {
	aws.Slow(latency)
	// A child of this process would be charged with the fake's memory, so GNU time starts it.
	cmd := exec.Command("/usr/bin/time", append([]string{"-f", "%M"}, command...)...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = testenv.Env(aws.URL), &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		must(fmt.Errorf("%s: %w\n%s", title, err, &stderr))
	}
	wall, cpu := time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	var peak float64
	_, err := fmt.Sscan(stderr.String(), &peak)
	must(err)
	fmt.Printf("%-40s %8d %9d %9v %9v %9.0f\n",
		title, len(aws.TakeCalls()), aws.Throttled(), wall.Round(time.Millisecond), cpu.Round(time.Millisecond), peak/1024)
}

// compareStartUp alternates the two commands, so that the machine's load falls on both.
func compareStartUp() {
	const runs = 41
	commands := [][]string{
		{harness.Repo("bin/dnsctl"), "render", "-f", harness.Repo("examples/kops.yaml")},
		{"kubectl", "version", "--client"},
	}
	times := make([][]time.Duration, len(commands))
	for range runs {
		for i, command := range commands {
			cmd := exec.Command(command[0], command[1:]...)
			cmd.Env = testenv.Env(testenv.Closed)
			start := time.Now()
			must(cmd.Run())
			times[i] = append(times[i], time.Since(start))
		}
	}
	fmt.Println()
	for i, title := range []string{"dnsctl render", "kubectl version --client"} {
		slices.Sort(times[i])
		fmt.Printf("%s: median %v of %d runs\n", title, times[i][runs/2].Round(100*time.Microsecond), runs)
	}
}
