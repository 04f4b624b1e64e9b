package corefile_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
)

func FuzzABlockIsSeenOnceAndGoesWithoutATrace(f *testing.F) {
	for _, seed := range []string{"", ".:53 {\n  forward . 10.0.0.1 {\n  }\n}", "\ufeff(common) {\r\n log\r\n}\r\n" +
		"import *.server\r\na.com, b.com:54 {\r\n import common # x\r\n}\r\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		added, err := corefile.Put(content, corefile.Block{Zone: "example.com", Path: "/zones/example.com.zone"})
		if err != nil || strings.Contains(content, "dnsctl:") {
			return
		}
		outline, err := corefile.Read(added)
		serving := slices.DeleteFunc(outline.Servers, func(s corefile.Server) bool {
			// A block with an import or a bind may listen elsewhere.
			return !slices.Equal(s.Keys, []string{"example.com"}) || s.Has("import") || s.Has("bind")
		})
		if err != nil || len(serving) != 1 {
			t.Errorf("%q has %d blocks for the zone: %v", added, len(serving), err)
		}
		if removed, err := corefile.Remove(added, "example.com", ownsNone); err != nil || removed != content {
			t.Errorf("removing it leaves %q, %v", removed, err)
		}
	})
}
