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

	// A small Internet of our own, whose example.com does not know of the new zone yet.
	internet := harness.NewInternet(d, 53)
	internet.SingleParent()
	d.dnsFlags = append(internet.Start(d, dir), "--resolver="+internet.Addr(53))
	d.server, d.cli = internet.Addr(harness.Server1), harness.CLI{T: d, Dir: dir}
	harness.StartResolver(d, internet.Addr(53), d.server)

	address := fmt.Sprint(internet.Prefix, ".", harness.Server1)
	harness.WriteFile(d, filepath.Join(dir, "cluster.yaml"), strings.NewReplacer(
		"coredns+file://zones", fmt.Sprintf("coredns+file://zones?port=%d&plugins=bind+%s", internet.Port, address),
		"192.0.2.53", address,
	).Replace(harness.ReadFile(d, harness.Repo("examples/onprem.yaml"))))

	d.say("What would examples/onprem.yaml create? (Every DNS question below stays on loopback.)")
	d.dnsctl(0, "plan -f cluster.yaml")

	d.say("Before the cluster boots: the zone, and placeholders.")
	d.dnsctl(0, "precreate -f cluster.yaml")
	harness.CoreDNS(d, filepath.Join(dir, "zones"), d.server)
	d.ask(api, "10 203.0.113.123")

	d.say("CoreDNS has the zone, but would anyone find it?")
	d.dnsctl(3, "validate -f cluster.yaml")

	d.say("Put the NS set in the parent, which is a zone file too, and check again.")
	d.dnsctl(0, "precreate -f cluster.yaml --delegate=coredns+file://host4")
	d.dnsctl(0, "validate -f cluster.yaml --wait 30s")
	d.dnsctl(3, "status -f cluster.yaml")

	d.say("Now the real records.")
	d.dnsctl(0, "apply -f cluster.yaml --yes --wait 30s")
	d.ask(api, "60 192.0.2.10")
	d.ask("shop.apps.c1.k8s.example.com", "60 192.0.2.20")
	d.dnsctl(0, "status -f cluster.yaml")

	d.say("The cluster goes, and its records with it.")
	d.dnsctl(0, "delete -f cluster.yaml --yes")
	d.ask(api)
}

// demo is a harness.T that prints.
type demo struct {
	cli      harness.CLI
	server   string
	dnsFlags []string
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
	args := strings.Fields(line)
	if args[0] != "plan" {
		args = append(args, d.dnsFlags...)
	}
	result := d.cli.Exits(code, args...)
	fmt.Print(result.Stdout, result.Stderr)
	if code != 0 {
		fmt.Printf("(exit code %d)\n", result.Code)
	}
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
