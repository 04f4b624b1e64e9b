package test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/zonefile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/providertest"
	"github.com/dnsctl/dnsctl/test/harness"
)

func TestCoreDNSServesWhatTheFileProviderWrites(t *testing.T) {
	t.Parallel()
	providertest.Run(t, func(t *testing.T) providertest.Store {
		t.Parallel()
		dir, port := t.TempDir(), harness.FreePort(t)
		provider, err := zonefile.New(zonefile.Options{Dir: dir, Port: port, Plugins: []string{"bind 127.0.0.1"}})
		if err != nil {
			t.Fatal(err)
		}
		zone, err := provider.CreateZone(t.Context(), dnsprovider.NewZone{Name: "example.com"})
		if err != nil {
			t.Fatal(err)
		}
		corefile := filepath.Join(dir, "Corefile")
		harness.WriteFile(t, corefile, strings.Replace(harness.ReadFile(t, corefile), "reload 2s", "reload 20ms", 1))
		addr := fmt.Sprint("127.0.0.1:", port)
		harness.CoreDNS(t, dir, addr)
		return providertest.Store{Provider: provider, Zone: zone, Served: harness.Served(addr)}
	})
}

func TestCoreDNSServesAnExistingZoneAndANewOne(t *testing.T) {
	t.Parallel()
	const zone = "$TTL 300\r\n@ SOA ns1 hostmaster (\r\n  2099010100 ; serial\r\n  1h 10m 1w 60 )\r\n  NS ns1\r\nwww A 192.0.2.80"
	dir, port := filepath.Join(t.TempDir(), "with space"), harness.FreePort(t)
	addr := fmt.Sprint("127.0.0.1:", port)
	provider := fmt.Sprintf("--provider=coredns+file://.?port=%d&plugins=bind+127.0.0.1,errors", port)
	harness.WriteFile(t, filepath.Join(dir, "db.dev.example.com"), zone)
	harness.WriteFile(t, filepath.Join(dir, "Corefile"),
		fmt.Sprintf("dev.example.com:%d {\n  bind 127.0.0.1\n  file db.dev.example.com {\n    reload 20ms\n  }\n}", port))
	cli := harness.CLI{T: t, Dir: dir}
	cli.Exits(0, "precreate", "c2.new.example.com", "--dns-zone=new.example.com", "--create-zone", provider)
	harness.CoreDNS(t, dir, addr)
	harness.Answers(t, addr, "api.c2.new.example.com", "A", "10 203.0.113.123")

	for _, address := range []string{"192.0.2.1", "192.0.2.2"} {
		cli.Exits(0, "apply", "--yes", "c1.dev.example.com", "--api-target", address, provider)
		harness.Answers(t, addr, "api.c1.dev.example.com", "A", "60 "+address)
	}
	cli.Exits(0, "delete", "--yes", "c1.dev.example.com", provider)
	harness.Answers(t, addr, "api.c1.dev.example.com", "A")
	harness.Answers(t, addr, "www.dev.example.com", "A", "300 192.0.2.80")
	got, want := harness.ReadFile(t, filepath.Join(dir, "db.dev.example.com")), strings.Replace(zone, "2099010100", "2099010103", 1)
	if got != want {
		t.Errorf("after delete the file is %q, want %q", got, want)
	}
}
