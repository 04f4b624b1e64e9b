//go:build e2e

package test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

// failingApply requires exit 1, and that not even the log has the secret.
func failingApply(t *testing.T, url, secret string, more ...string) harness.Result {
	t.Helper()
	args := []string{"apply", "c1.example.com", "--api-target=192.0.2.1,192.0.2.2", "--yes", "-v=9", "--provider=" + url}
	result := harness.CLI{T: t, Dir: t.TempDir()}.Exits(1, append(args, more...)...)
	if strings.Contains(result.Stdout+result.Stderr, secret) {
		t.Errorf("the secret is in\n%s%s", result.Stdout, result.Stderr)
	}
	return result
}

// anHourAhead returns an address that passes requests on as a machine with a fast clock would have signed them.
func anHourAhead(t *testing.T, primary *harness.Primary) string {
	addr := fmt.Sprint("127.0.0.1:", harness.FreePort(t))
	client := dns.Client{Net: "tcp", TsigSecret: map[string]string{harness.KeyName + ".": primary.Secret}}
	harness.ServeDNS(t, addr, func(w dns.ResponseWriter, request *dns.Msg) {
		request.IsTsig().TimeSigned += uint64(time.Hour.Seconds())
		// The library takes a refusal of the key for an error, and returns it all the same.
		if reply, _, _ := client.Exchange(request, primary.Addr); reply != nil {
			_, _ = w.Write(got(reply.Pack()))
		}
	})
	return addr
}

func TestE2ERFC2136SaysWhatIsWrong(t *testing.T) {
	onEachPrimary(t, func(t *testing.T, server primaryKind) {
		t.Parallel()
		primary := server.start(t, t.TempDir(), harness.PrimaryOptions{Zones: exampleWith(""), Grant: "c2.example.com"})
		// PowerDNS gives one reply for a wrong name, secret and clock.
		says := func(text string) string {
			if server.name == "PowerDNS" {
				return "does not accept the TSIG key"
			}
			return text
		}
		withKey := func(name, secret string) harness.Result {
			path := filepath.Join(t.TempDir(), "key")
			harness.WriteKey(t, path, name, secret)
			return failingApply(t, "rfc2136://"+primary.Addr+"?keyFile="+path, secret)
		}
		requireSays(t, failingApply(t, "rfc2136://"+primary.Addr, primary.Secret), "the TSIG key is missing", "DNSCTL_TSIG_KEY_FILE")
		requireSays(t, withKey("other", primary.Secret), says("does not know a TSIG key other"))
		requireSays(t, withKey(harness.KeyName, harness.NewSecret()), says("has another secret"))
		skewed := "rfc2136://" + anHourAhead(t, primary) + "?keyFile=" + primary.KeyFile
		requireSays(t, failingApply(t, skewed, primary.Secret), says("differ by more than 300 s"), "clock")

		if server.name != "PowerDNS" {
			requireSays(t, failingApply(t, primary.URL, primary.Secret), ".c1.example.com", "outside what the server", "widen the grant")
			harness.CLI{T: t, Dir: t.TempDir()}.Exits(0, "precreate", "c2.example.com", "--provider="+primary.URL)
		}
		requireStored(t, providerFor(primary), "api.c1 _dnsctl.c1")

		other := server.start(t, t.TempDir(), harness.PrimaryOptions{Zones: emptyZones("example.net")})
		for _, flags := range [][]string{nil, {"--dns-zone=example.com"}, {"--dns-zone=example.com", "--create-zone"}} {
			requireSays(t, failingApply(t, other.URL, other.Secret, flags...), "is not authoritative", "name the zone's primary")
		}
		cli := harness.CLI{T: t, Dir: t.TempDir(), Env: []string{"DNSCTL_PROVIDER=" + other.URL}}
		for _, command := range []string{"delete c1.example.com --yes", "delete c1.example.com --yes --dns-zone=example.com",
			"list --dns-zone=example.com"} {
			requireSays(t, cli.Exits(1, strings.Fields(command)...), "is not authoritative")
		}
	})
}

func TestE2ERFC2136TellsASecondary(t *testing.T) {
	primary := harness.StartBIND(t, t.TempDir(), harness.PrimaryOptions{Zones: exampleWith("")})
	onEachPrimary(t, func(t *testing.T, server primaryKind) {
		t.Parallel()
		secondary := server.start(t, t.TempDir(), harness.PrimaryOptions{Zones: exampleWith(""), SecondaryOf: primary})
		requireSays(t, failingApply(t, secondary.URL, primary.Secret), "is a secondary", "by the SOA record is ns1.example.com")
		if server.name == "PowerDNS" {
			return
		}
		// The others show it before any write, once their copy is a second old.
		harness.Eventually(t, func() error {
			result := harness.CLI{T: t, Dir: t.TempDir()}.Run("precreate", "c1.example.com", "--dry-run", "--provider="+secondary.URL)
			if result.Code != 1 || !strings.Contains(result.Stdout+result.Stderr, "is a secondary for it") {
				return fmt.Errorf("%+v", result)
			}
			return nil
		})
	})
}

func TestE2ERFC2136OnAStrictBIND(t *testing.T) {
	for options, want := range map[string]string{
		"allow-update { none; };": "grants the key dnsctl no updates",
		"allow-update { key dnsctl; }; allow-query { !key dnsctl; any; };": "a query for example.com was denied",
		// BIND acknowledges the update, and leaves out each name's second address.
		"update-policy { grant dnsctl zonesub A(1) TXT; };": "kept only a part of the update",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			primary := harness.StartBIND(t, t.TempDir(), harness.PrimaryOptions{Zones: exampleWith(""), ZoneOptions: options})
			requireSays(t, failingApply(t, primary.URL, primary.Secret), want)
		})
	}
}
