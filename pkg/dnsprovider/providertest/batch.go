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

func deletesZones(s *session) {
	deleter := need[dnsprovider.ZoneBatchDeleter](s)
	_, serves := s.Provider.(dnsprovider.ZoneServer)
	var batch []dnsprovider.Zone
	for _, label := range []string{"b", "used", "a"} {
		made := s.createZone(s.newZone(label))
		if server, ok := s.Provider.(dnsprovider.ZoneServer); ok {
			receipt, err := server.Serve(s.Context(), made.Zone)
			s.must("Serve", err)
			made.wait(receipt)
		}
		if label == "used" {
			made.apply(create(made.set("api", "A", "192.0.2.1")))
		}
		batch = append(batch, made.Zone)
	}

	for _, result := range deleter.DeleteZones(s.cancelled(), batch) {
		s.mustFailForCertain("DeleteZones with a context that had ended", result.Err)
	}
	s.requireZonesNamed(s.name("a"), 1, "after a cancelled DeleteZones")
	for range 2 {
		results := deleter.DeleteZones(s.Context(), batch)
		if len(results) != len(batch) {
			s.Fatalf("DeleteZones gives %d results for %d zones", len(results), len(batch))
		}
		s.mustFailForCertain("DeleteZones of a zone with a record", results[1].Err)
		s.requireZonesNamed(batch[1].Name, 1, "after DeleteZones has refused it")
		if serves {
			s.requireServed(batch[1].Name, true, "after DeleteZones has refused it")
		}
		for _, i := range []int{0, 2} {
			s.must("DeleteZones", results[i].Err)
			s.requireZonesNamed(batch[i].Name, 0, "after DeleteZones")
		}
	}
}
