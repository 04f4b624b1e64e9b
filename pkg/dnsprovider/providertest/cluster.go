package providertest

import (
	"strings"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

func livesWholeLife(s *session) {
	s.apply(create(s.set("www", "A", "192.0.2.80")), create(s.set("mail.c1", "TXT", "not dnsctl's")))
	start := listing(s.model)
	for _, step := range []struct {
		goal plan.Goal
		spec string
	}{
		{plan.Precreate, ""},
		{plan.Converge, "api: {target: [192.0.2.1, 192.0.2.2, '2001:db8::1']}, " +
			"records: [{name: note.CLUSTER, type: TXT, values: [one]}]"},
		{plan.Converge, "api: {target: [192.0.2.1], publicName: k8s.CLUSTER}"},
		{plan.Converge, "api: {target: lb.example.net}"},
		{plan.Remove, ""},
	} {
		document := "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: CLUSTER}, " +
			"spec: {zone: {name: ZONE}, " + step.spec + "}}"
		document = strings.NewReplacer("CLUSTER", s.name("c1"), "ZONE", s.Zone.Name).Replace(document)
		specs, _, err := cluster.Parse("the spec", []byte(document))
		if err != nil {
			s.Fatal(err)
		}
		if s.under != "" {
			// The zone may be private, or share its name with another.
			specs[0].Zone = cluster.Zone{ID: s.Zone.ID, Private: s.Zone.Private}
		}
		clusters, opts := []plan.Cluster{{Spec: specs[0], Provider: s.Provider}}, plan.Options{Goal: step.goal}
		plans := plan.Make(s.Context(), clusters, opts)
		if !plans[0].Writable() {
			s.Fatalf("%q: nothing to write: %v %v", step.spec, plans[0].Err, plans[0].Conflicts)
		}
		plan.Apply(s.Context(), plans)
		if plans[0].Err != nil {
			s.Fatalf("%q: %v", step.spec, plans[0].Err)
		}
		var changes []dnsprovider.Change
		for _, change := range plans[0].Changes {
			if change.IsRecord() {
				changes = append(changes, dnsprovider.Change{Old: change.Before, New: change.After})
			}
		}
		s.record(changes, true)

		again := plan.Make(s.Context(), clusters, opts)[0]
		if again.Err != nil || len(again.Changes)+len(again.Conflicts) > 0 {
			s.Fatalf("%q: planning again gives %+v, %+v, %v", step.spec, again.Changes, again.Conflicts, again.Err)
		}
	}
	if end := listing(s.model); end != start {
		s.Fatalf("after delete the store holds\n%s\nwant\n%s", end, start)
	}
}
