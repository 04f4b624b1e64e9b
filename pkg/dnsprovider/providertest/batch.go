package providertest

import (
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func setsUpZones(s *session) {
	batcher := need[dnsprovider.ZoneBatcher](s)
	_, serves := s.Provider.(dnsprovider.ZoneServer)
	existing := s.createZone(s.newZone("old"))
	existing.apply(create(existing.set("api", "A", "192.0.2.1")))
	var batch []dnsprovider.ZoneSetUp
	for _, label := range []string{"b", "old", "a"} {
		batch = append(batch, dnsprovider.ZoneSetUp{Zone: s.newZone(label), Create: true, Serve: serves})
	}

	for _, result := range batcher.SetUpZones(s.cancelled(), batch) {
		s.mustFailForCertain("SetUpZones with a context that had ended", result.Err)
	}
	s.requireZonesNamed(s.name("a"), 0, "after a cancelled SetUpZones")
	for range 2 {
		results := batcher.SetUpZones(s.Context(), batch)
		if len(results) != len(batch) {
			s.Fatalf("SetUpZones gives %d results for %d zones", len(results), len(batch))
		}
		for i, result := range results {
			s.must("SetUpZones", result.Err)
			made := &session{tester: s.tester, Store: Store{Provider: s.Provider, Zone: result.Zone}}
			if result.Zone.Name != batch[i].Zone.Name || !result.Zone.Marked || !made.reread().Marked {
				s.Fatalf("the zone is %+v, want a marked one for %+v", result.Zone, batch[i].Zone)
			}
			made.wait(result.Receipt)
			if serves {
				s.requireServed(result.Zone.Name, true, "after SetUpZones")
			}
		}
	}
	existing.record(nil, true)
}
