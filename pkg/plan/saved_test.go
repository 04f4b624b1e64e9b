package plan

import (
	"bytes"
	"cmp"
	"os"
	"testing"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

func FuzzASavedPlanStaysInsideItsZone(f *testing.F) {
	seed, err := os.ReadFile("../../cmd/dnsctl/testdata/fixtures/plan-v1.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Add([]byte(`{"version":1,"clusters":[{"name":"c.z","zone":{"name":"z"}}],
		"changes":[{"action":"delete","name":"z","type":"A","before":{"name":"z","type":"A"}}]}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := decodeSaved(bytes.NewReader(content))
		if err != nil {
			return
		}
		plans, _ := file.plans()
		for _, p := range plans {
			for _, change := range p.recordChanges() {
				if set := cmp.Or(change.After, change.Before); p.Zone.Name == "" || !dnsname.Within(set.Name, p.Zone.Name) ||
					set.Type == "SOA" || set.Type == "NS" {
					t.Errorf("it changes %s %s in %q", set.Name, set.Type, p.Zone.Name)
				}
			}
			p.checkSavedRecords(nil, nil)
		}
	})
}
