// Command demo takes the example cluster from a spec to answers from a real CoreDNS on loopback.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/test/harness"
)

const api = "api.c1.k8s.example.com"

func main() {
	d := &demo{}
	defer d.cleanUp()
	dir, err := os.MkdirTemp("", "dnsctl-demo")
	if err != nil {
		d.Fatalf("%v", err)
	}
	d.Cleanup(func() { _ = os.RemoveAll(dir) })

	port := harness.FreePort(d)
	d.server, d.cli = fmt.Sprint("127.0.0.1:", port), harness.CLI{T: d, Dir: dir}
	spec := harness.ReadFile(d, harness.Repo("examples/onprem.yaml"))
	harness.WriteFile(d, filepath.Join(dir, "cluster.yaml"),
		strings.Replace(spec, "coredns+file://zones", fmt.Sprintf("coredns+file://zones?port=%d&plugins=bind+127.0.0.1", port), 1))

	d.say("What would examples/onprem.yaml create?")
	d.dnsctl(0, "plan -f cluster.yaml")

	d.say("Before the cluster boots: the zone, and placeholders.")
	d.dnsctl(0, "precreate -f cluster.yaml")
	harness.CoreDNS(d, filepath.Join(dir, "zones"), d.server)
	d.ask(api, "10 203.0.113.123")

	d.say("Now the real records.")
	d.dnsctl(0, "apply -f cluster.yaml --yes")
	d.ask(api, "60 192.0.2.10")
	d.ask("shop.apps.c1.k8s.example.com", "60 192.0.2.20")

	d.say("The cluster goes, and its records with it.")
	d.dnsctl(0, "delete -f cluster.yaml --yes")
	d.ask(api)
}

// demo is a harness.T that prints.
type demo struct {
	cli      harness.CLI
	server   string
	cleanups []func()
}

func (*demo) Helper() {}

func (d *demo) Cleanup(cleanup func()) { d.cleanups = append(d.cleanups, cleanup) }

func (d *demo) cleanUp() {
	for _, cleanup := range slices.Backward(d.cleanups) {
		cleanup()
	}
}

func (d *demo) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "demo: "+format+"\n", args...)
	d.cleanUp()
	os.Exit(1)
}

func (*demo) say(text string) { fmt.Printf("\n### %s\n", text) }

func (d *demo) dnsctl(code int, line string) {
	fmt.Printf("\n$ dnsctl %s\n", line)
	result := d.cli.Exits(code, strings.Fields(line)...)
	fmt.Print(result.Stdout, result.Stderr)
}

// ask waits for CoreDNS to reload, and prints what it then answers.
func (d *demo) ask(name string, want ...string) {
	harness.Answers(d, d.server, name, "A", want...)
	got, err := harness.Ask(d.server, name, "A")
	if err != nil {
		d.Fatalf("%v", err)
	}
	fmt.Printf("\nCoreDNS on %s, asked for %s A:\n", d.server, name)
	for _, answer := range got {
		ttl, value, _ := strings.Cut(answer, " ")
		fmt.Printf("  %s (TTL %s)\n", value, ttl)
	}
	if len(got) == 0 {
		fmt.Println("  no such record")
	}
}
