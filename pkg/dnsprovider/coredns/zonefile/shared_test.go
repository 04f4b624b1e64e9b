package zonefile

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func TestALinkIsSeenAtOnceAmongFewZonesAndWithinASecondAmongMany(t *testing.T) {
	for zones, seenAfter := range map[int]time.Duration{2: 0, manyZones: lookLife} {
		synctest.Test(t, func(t *testing.T) {
			p := open(t, Options{Dir: t.TempDir()})
			for i := range zones {
				must(t, os.WriteFile(p.path(fmt.Sprintf("db.z%d.example", i)), []byte("@ 60 SOA ns host 1 1 1 1 1\n@ 60 NS ns\n"), 0o600))
			}
			whyReadOnly := func() string {
				found, err := p.Zones(t.Context(), dnsprovider.ZoneQuery{Name: "z0.example"})
				must(t, err)
				return found[0].ReadOnly
			}
			if why := whyReadOnly(); why != "" {
				t.Fatal(why)
			}

			must(t, os.Symlink("db.z0.example", p.path("db.twin.example")))
			if why := whyReadOnly(); seenAfter > 0 && why != "" {
				t.Errorf("a directory of %d zones was looked through again at once: %s", zones, why)
			}
			time.Sleep(seenAfter)
			if why := whyReadOnly(); !strings.Contains(why, "twin.example") {
				t.Errorf("among %d zones, got %q", zones, why)
			}
		})
	}
}
