//go:build e2e

package test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

func startNSD(t *testing.T, n *tree, dir string) {
	t.Helper()
	for host, zones := range n.Zones {
		files := map[string]string{}
		for name := range zones {
			files[name] = filepath.Join(dir, harness.ZoneFile(host, name))
		}
		harness.StartNSD(t, filepath.Join(dir, fmt.Sprint("host", host)), []string{fmt.Sprint(n.Prefix, ".", host)}, files)
	}
	harness.Eventually(t, n.Ready)
}

// A validating Unbound is the judge: what dnsctl passes must resolve, and what no resolver can reach must not.
func TestE2EDelegationsOnNSD(t *testing.T) {
	if !harness.InOwnNamespaces(t) {
		return
	}
	// CoreDNS gives no glue for a sibling zone.
	onNSDAlone := []scenario{
		{"sibling glue that leads nowhere", func(n *tree) {
			n.zone("@ NS ns.host.example.com.\n")
			n.parent("dev NS ns.host\nhost NS old.dns.net.\nns.host A #.31\n")
			n.Zones[21]["host.example.com"] = "@ NS old.dns.net.\nns A #.11\n"
		}, all, []string{"nameservers warn: bad glue", "nameservers warn: set the glue of ns.host.example.com to 127.0."}},
		{"and so for the parent", func(n *tree) {
			n.SingleParent()
			n.Zones[harness.Parent1]["example.com"] = "@ NS ns.host.com.\n" + delegation
			n.Zones[harness.TLD]["com"] = "@ NS tld.dns.net.\nexample NS ns.host\nhost NS old.dns.net.\nns.host A #.31\n"
			n.Zones[21]["host.com"] = "@ NS old.dns.net.\nns A #.4\n"
		}, all, []string{"delegation warn: ns.host.com"}},
	}
	for _, s := range append(scenarios(), onNSDAlone...) {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			n, dir := newTree(t), t.TempDir()
			n.Port = 53
			s.change(n)
			// Unbound answers for com, which the stand-in for it does not.
			if s.name == "the parent is silent" {
				s.want = []string{"delegation fail: though it answers for com"}
			}
			// NSD does not let on that a parent lacks the NS set of a zone that it serves too.
			s.want = slices.DeleteFunc(s.want, func(want string) bool { return strings.Contains(want, "works only while") })
			flags := n.Write(t, dir)
			startNSD(t, n, dir)
			harness.StartUnbound(t, dir, n.Prefix+".53", n.anchor, "do-ip6: no")

			checks, code := validate(n.cli(t, dir), append(flags, "--resolver", n.Addr(53))...)
			if len(n.Silent) > 0 {
				delete(checks, "resolver")
			}
			s.judge(t, checks, code)

			if s.reach == some || len(n.Silent) > 1 {
				return
			}
			query := new(dns.Msg).SetQuestion("api.c1."+dev+".", dns.TypeA)
			// Unbound drops a reply that took it two seconds, so this asks again, as any client does.
			var reply *dns.Msg
			harness.Eventually(t, func() (err error) {
				reply, _, err = (&dns.Client{Timeout: 3 * time.Second}).Exchange(query, n.Addr(53))
				return err
			})
			resolves := slices.ContainsFunc(reply.Answer, func(rr dns.RR) bool { return strings.HasSuffix(rr.String(), "192.0.2.10") })
			if resolves != (s.reach == all) {
				t.Errorf("Unbound answers\n%s", reply)
			}
		})
	}
}

func TestE2ETheNextResolverIsAskedIfTheFirstIsDown(t *testing.T) {
	if !harness.InOwnNamespaces(t) {
		return
	}
	n, dir := newTree(t), t.TempDir()
	n.Port = 53
	flags := n.Start(t, dir)
	n.resolver(t)
	// The mount is this namespace's own.
	conf := filepath.Join(dir, "resolv.conf")
	harness.WriteFile(t, conf, fmt.Sprintf("nameserver %s.54\nnameserver %[1]s.53\n", n.Prefix))
	if err := syscall.Mount(conf, "/etc/resolv.conf", "", syscall.MS_BIND, ""); err != nil {
		t.Fatal(err)
	}
	writeSpec(t, dir, "target: 192.0.2.10", "")
	cli := harness.CLI{T: t, Dir: dir, Env: []string{"DNSCTL_RESOLVER="}}
	states(cli, 0, append(flags, "-f", "c1.yaml", "--recursive-only")...)
}

func TestE2EAuditOnNSD(t *testing.T) {
	if !harness.InOwnNamespaces(t) {
		return
	}
	n, dir := auditTree(t), t.TempDir()
	n.Port = 53
	flags := n.Write(t, dir)
	startNSD(t, n, dir)
	checkAuditCases(t, n, dir, flags)
}
