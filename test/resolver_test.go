package test

import (
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

func TestTheResolverIsNotTaughtAStaleDS(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.signZone(1)
	n.signParent(delegation + harness.NewKey(dev).DS())
	flags, resolver := n.Start(t, dir), n.resolver(t)
	checks, code := validate(n.cli(t, dir), append(flags, "--resolver", n.Addr(53))...)
	if asked := resolver.Asked(); code != 3 || len(asked) > 0 || !strings.Contains(checks["resolver"].Message, "has to work first") {
		t.Errorf("exit %d after asking about %v, with %+v", code, asked, checks)
	}
}

func TestAResolverThatRejectsAZone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		isRootSigned bool
		status, fix  string
	}{
		"whose signatures hold from the root": {true, "warn", "flush"},
		"for which it may have an anchor":     {false, "fail", "DS"},
	} {
		n, dir := newTree(t), t.TempDir()
		key := n.signZone(1)
		if c.isRootSigned {
			n.signParent(delegation + key.DS())
		}
		flags := n.Start(t, dir)
		harness.ServeDNS(t, n.Addr(53), func(w dns.ResponseWriter, query *dns.Msg) {
			reply, err := dns.Exchange(query, n.Addr(harness.Server1))
			if err != nil || !query.CheckingDisabled {
				reply = new(dns.Msg).SetRcode(query, dns.RcodeServerFailure)
			}
			_ = w.WriteMsg(reply)
		})
		checks, _ := validate(n.cli(t, dir), append(flags, "--resolver", n.Addr(53))...)
		if got := checks["dnssec"]; got.Status != c.status || !strings.Contains(got.Fix, c.fix) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
