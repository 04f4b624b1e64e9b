package test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

// The verdict is the same from the store as from the zone's servers alone.
func TestValidateFindsTheWildcardThatOpenShiftRefuses(t *testing.T) {
	t.Parallel()
	const installConfig = "{apiVersion: v1, baseDomain: " + dev + ", metadata: {name: ocp}, " +
		"platform: {nutanix: {apiVIP: 192.0.2.5, ingressVIP: 192.0.2.6}}}"
	for name, c := range map[string]struct{ records, seen string }{
		"none":                   {"", ""},
		"only that of the apps":  {"*.apps.ocp A 192.0.2.6\n", ""},
		"one further up":         {"* A 192.0.2.9\n", ""},
		"one of text":            {"*.ocp TXT x\n", ""},
		"an address":             {"*.ocp AAAA 2001:db8::9\n", "AAAA 2001:db8::9"},
		"a CNAME":                {"*.ocp CNAME api.c1\n", "CNAME api.c1.dev.example.com"},
		"the same at each level": {"* A 192.0.2.9\nocp A 192.0.2.9\n*.ocp A 192.0.2.9\n", "A 192.0.2.9"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n, dir := newTree(t), t.TempDir()
			n.zone(devServers + c.records)
			harness.WriteFile(t, filepath.Join(dir, "install-config.yaml"), installConfig)
			flags := append(n.Start(t, dir), "validate", "-f", "install-config.yaml", "--resolver", n.Addr(53))
			resolver := n.resolver(t)

			code, want := 0, `pass .*wildcard`
			if c.seen != "" {
				code, want = 3, `FAIL  wildcard: .*\n.*\n +seen +\*.ocp.dev.example.com `+c.seen
			}
			for _, cli := range []harness.CLI{n.cli(t, dir), {T: t, Dir: dir}} {
				if out := cli.Exits(code, flags...).Stdout; !regexp.MustCompile(want).MatchString(out) {
					t.Errorf("%v: want %s in\n%s", cli.Env, want, out)
				}
			}
			if asked := strings.Join(resolver.Asked(), " "); strings.Contains(asked, "ocp.") {
				t.Errorf("the resolver was asked about %s", asked)
			}
		})
	}
}
