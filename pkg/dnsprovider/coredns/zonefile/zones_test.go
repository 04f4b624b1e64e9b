package zonefile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/providertest"
)

const bareZone = "@ 60 SOA ns host 1 1 1 1 1\n@ 60 NS ns.example.net.\n"

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
}

func TestAZoneBelowTheCorefileConforms(t *testing.T) {
	providertest.Run(t, func(t *testing.T) providertest.Store {
		dir, zone := t.TempDir(), dnsprovider.Zone{ID: "zones/db.example.com", Name: "example.com"}
		writeFiles(t, dir, map[string]string{zone.ID: bareZone, corefileName: "example.com {\n file zones/db.example.com\n}\n"})
		return providertest.Store{Provider: open(t, Options{Dir: dir}), Zone: zone}
	})
}

func TestTheCorefileLeadsToZones(t *testing.T) {
	for corefile, c := range map[string]struct{ ids, advice string }{
		"example.com {;file zones/db.example.com;}":                       {ids: "zones/db.example.com"},
		". {;root zones;file ./main.txt Example.Com.;}":                   {ids: "zones/main.txt"},
		". {;auto {;directory zones;};}":                                  {ids: "zones/db.example.com"},
		"example.com {;file /etc/coredns/zones/main.txt;}":                {ids: "zones/main.txt"},
		"example.com {;file zones/main.txt;};example.com:54 {;import x;}": {ids: "zones/main.txt zones/db.example.com"},
		"example.com example.com:54 {;file zones/main.txt;}":              {ids: "zones/main.txt"},

		"example.com {;file zones/missing;}":               {},
		"example.com {;file zones;}":                       {},
		"example.com example.net {;file zones/main.txt;}":  {advice: "also another zone's file"},
		"example.com {;file zones/db.example.com.signed;}": {advice: "a signed copy"},
		"example.com {;file ../outside.txt;}":              {advice: "not in that directory"},
		"example.com {;file /var/zones/example.com.zone;}": {advice: "mountDir="},
	} {
		dir := filepath.Join(t.TempDir(), "coredns")
		writeFiles(t, dir, map[string]string{
			corefileName: strings.ReplaceAll(corefile, ";", "\n"), "x": "file zones/db.example.com", "../outside.txt": bareZone,
			"zones/db.example.com": bareZone, "zones/db.example.com.signed": bareZone, "zones/main.txt": bareZone,
		})
		provider := open(t, Options{Dir: dir, MountDir: "/etc/coredns"})
		for _, query := range []dnsprovider.ZoneQuery{{}, {Name: "example.com"}} {
			zones, err := provider.Zones(t.Context(), query)
			if ids := strings.Join(lists.Map(zones, func(z dnsprovider.Zone) string { return z.ID }), " "); err != nil || ids != c.ids {
				t.Errorf("%s: %+v gives %q, %v, want %q", corefile, query, ids, err, c.ids)
			}
		}
		advice := provider.AbsenceAdvice(t.Context(), []string{"c1.example.com", "example.com"})
		if c.ids == "" && (!strings.Contains(advice, c.advice) || (advice == "") != (c.advice == "")) {
			t.Errorf("%s: the advice is %q, want %q", corefile, advice, c.advice)
		}
	}
}

func TestAnIDLeadsToNoOtherFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "coredns")
	ids := []string{"../example.com.zone", "../db.example.com", "zones/db.example.com", "zones/other.txt"}
	for _, id := range ids {
		writeFiles(t, dir, map[string]string{id: bareZone})
	}
	const corefile = "example.com {\n file ../db.example.com\n}\nexample.net {\n file zones/other.txt\n}\n"
	writeFiles(t, dir, map[string]string{corefileName: corefile})
	for _, id := range ids {
		_, err := open(t, Options{Dir: dir}).Apply(t.Context(), dnsprovider.Zone{ID: id, Name: "example.com"}, addAPI)
		if !strings.Contains(fmt.Sprint(err), "is not the name of a zone file") {
			t.Errorf("%s: got %v", id, err)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "..", lockName)); err == nil {
		t.Error("a lock file was made outside the directory")
	}
}

func TestABrokenCorefileIsNoAbsentZone(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{corefileName: "example.com {\n file zones/db.example.com\n", "dev.example.net.zone": bareZone})
	for query, isInDoubt := range map[dnsprovider.ZoneQuery]bool{
		{Name: "example.com"}: true, {ID: "zones/db.example.com"}: true,
		{Name: "c1.dev.example.net"}: false, {Name: "dev.example.net"}: false, {Name: "example.net"}: false, {}: false,
	} {
		if _, err := open(t, Options{Dir: dir}).Zones(t.Context(), query); strings.Contains(fmt.Sprint(err), "never closed") != isInDoubt {
			t.Errorf("%+v: got %v", query, err)
		}
	}
}
