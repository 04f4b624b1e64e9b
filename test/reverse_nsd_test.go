//go:build e2e

package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

// A cold Unbound is the judge: status calls a PTR record live if, and only if, a lookup of the address gets it.
func TestE2EPointersOnNSD(t *testing.T) {
	if !harness.InOwnNamespaces(t) {
		return
	}
	for name, c := range map[string]struct {
		from, to string
		resolves bool
	}{
		"a sound delegation":     {resolves: true},
		"no CNAME":               {from: "21 CNAME 21.0/26\n"},
		"a CNAME to another":     {from: "21 CNAME 21.0/26", to: "21 CNAME 22.0/26"},
		"no NS set":              {from: "0/26 NS ns1.dns.net.\n"},
		"another server":         {from: "NS ns1.dns.net.", to: "NS a.example.com."},
		"a PTR set in its place": {from: "21 CNAME 21.0/26", to: "21 PTR pool-21.dns.net."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n, dir := newReverseTree(t), t.TempDir()
			n.Port = 53
			spec, cli := append(n.Write(t, dir), "-f", "c1.yaml"), reverseCLI(t, dir)
			// The records are written while the ISP's zone is sound, and the provider has a copy of it.
			harness.WriteFile(t, dir+"/host11/"+ispZone+".zone", n.Expand(ispRecords))
			cli.Exits(0, slices.Concat([]string{"apply", "--yes"}, spec)...)
			edited := n.Expand(strings.Replace(ispRecords, c.from, c.to, 1))
			harness.WriteFile(t, dir+"/"+harness.ZoneFile(harness.Hosting, ispZone), edited)
			startNSD(t, &tree{Internet: n}, dir)
			harness.StartUnbound(t, dir, n.Prefix+".53", "", "do-ip6: no", `local-zone: "`+ispZone+`." nodefault`)

			question := new(dns.Msg).SetQuestion("21."+ispZone+".", dns.TypePTR)
			reply, _, err := (&dns.Client{Net: "tcp", Timeout: 20 * time.Second}).Exchange(question, n.Addr(53))
			resolves := err == nil && strings.Contains(fmt.Sprint(reply.Answer), "node.c1.example.com.")
			if err != nil || resolves != c.resolves {
				t.Fatalf("Unbound answers %v, %v", reply, err)
			}
			for who, cli := range map[string]harness.CLI{"with the provider": cli, "from DNS alone": {T: t, Dir: dir}} {
				result := cli.Run(append([]string{"status"}, spec...)...)
				if want := map[bool]int{true: 0, false: 3}[resolves]; result.Code != want {
					t.Errorf("%s, status should exit %d: %+v", who, want, result)
				}
			}
		})
	}
}
