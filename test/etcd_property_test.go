package test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"
	clientv3 "go.etcd.io/etcd/client/v3"
	"pgregory.net/rapid"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/test/etcdtest"
	"github.com/dnsctl/dnsctl/test/harness"
)

// Whatever nest of names Apply accepts, each name with records is answered with exactly those.
func TestEtcdAnswersEqualTheRecords(t *testing.T) {
	testenv.SeedProperties(t)
	t.Parallel()
	s := startSkyDNS(t, etcdtest.Start(t, 1)[0])
	values := map[string]*rapid.Generator[string]{
		"A":     rapid.StringMatching(`192\.0\.2\.[1-9]`),
		"AAAA":  rapid.StringMatching(`2001:db8::[1-9]`),
		"CNAME": rapid.Just("lb.example.net"),
		"TXT":   rapid.StringMatching(`(x{250})?[x\\"1é]{1,12}`),
		"SRV":   rapid.StringMatching(`[01] (1|50|100|65535) 443 [ab]\.example\.net`),
	}
	rapid.Check(t, func(r *rapid.T) {
		var model []dnsprovider.RecordSet
		defer func() {
			for _, set := range model {
				if _, err := s.provider.Apply(t.Context(), s.zone, []dnsprovider.Change{{Old: &set}}); err != nil {
					r.Errorf("removing %v: %v", set, err)
				}
			}
			s.holds(nil)
		}()
		for range rapid.IntRange(1, 6).Draw(r, "steps") {
			set := dnsprovider.RecordSet{
				Name: rapid.StringMatching(`([a9]\.){0,2}a\.`).Draw(r, "name") + etcdZone, TTL: 60,
				Type: rapid.SampledFrom(slices.Sorted(maps.Keys(values))).Draw(r, "type"),
			}
			set.Values = slices.Compact(slices.Sorted(slices.Values(rapid.SliceOfN(values[set.Type], 1, 3).Draw(r, "values"))))
			change, next := dnsprovider.Change{New: &set}, append(slices.Clone(model), set)
			i := slices.IndexFunc(model, func(old dnsprovider.RecordSet) bool { return old.Name == set.Name && old.Type == set.Type })
			if i >= 0 {
				change.Old, next = &model[i], slices.Delete(next, i, i+1)
				if rapid.Bool().Draw(r, "remove") {
					change.New, next = nil, next[:len(next)-1]
				}
			}
			if _, err := s.provider.Apply(t.Context(), s.zone, []dnsprovider.Change{change}); err == nil {
				model = next
			} else if !strings.Contains(err.Error(), "CNAME") && !strings.Contains(err.Error(), "SRV") || change.New == nil {
				r.Fatal(err)
			}
			var names []string
			for _, set := range model {
				names = append(names, set.Name)
			}
			harness.Served(s.addr)(t, names, model)
		}
	})
}

// Whatever Apply accepts beside other writers' keys, it adds nothing to their names' answers and
// takes none of their own records out.
func TestEtcdSpoilsNoOtherWritersAnswers(t *testing.T) {
	testenv.SeedProperties(t)
	t.Parallel()
	s := startSkyDNS(t, etcdtest.Start(t, 1)[0])
	const ours = "198.51.100."
	names := rapid.StringMatching(`([a9]\.){0,2}a\.`)
	ask := func(name string) string {
		reply, err := dns.Exchange(new(dns.Msg).SetQuestion(name+etcdZone+".", dns.TypeA), s.addr)
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(reply.Answer)
	}
	rapid.Check(t, func(r *rapid.T) {
		if _, err := s.client.Delete(t.Context(), s.root, clientv3.WithPrefix()); err != nil {
			r.Fatal(err)
		}
		s.put(map[string]string{"/lb": `{"host":"` + ours + `2"}`})
		theirs := rapid.SliceOfNDistinct(names, 1, 2, rapid.ID).Draw(r, "their names")
		for i, name := range theirs {
			labels := strings.Split(name, ".")
			slices.Reverse(labels)
			key, group := strings.Join(labels, "/"), rapid.SampledFrom([]string{"", "mine", name + etcdZone}).Draw(r, "group")
			value := fmt.Sprintf(`{"host":"192.0.2.%d","group":%q}`, i+1, group)
			if !rapid.Bool().Draw(r, "bare") {
				key, value = key+"/1a2b3c4d", strings.Replace(value, "{", `{"targetstrip":1,`, 1)
			}
			s.put(map[string]string{key: value})
		}
		var before []string
		for _, name := range theirs {
			before = append(before, ask(name))
		}

		for range 3 {
			set := dnsprovider.RecordSet{Name: names.Draw(r, "name") + etcdZone, TTL: 60}
			set.Type = rapid.SampledFrom([]string{"A", "CNAME", "TXT"}).Draw(r, "type")
			set.Values = []string{map[string]string{"A": ours + "1", "CNAME": "lb." + etcdZone, "TXT": "text"}[set.Type]}
			if _, err := s.provider.Apply(t.Context(), s.zone, []dnsprovider.Change{{New: &set}}); err != nil {
				continue
			}
			for i, name := range theirs {
				own := fmt.Sprint("192.0.2.", i+1)
				if after := ask(name); strings.Contains(after, ours) || strings.Contains(before[i], own) && !strings.Contains(after, own) {
					r.Fatalf("after %v, %s is answered with %s; before: %s\n%v", set, name, after, before[i], s.keys())
				}
			}
		}
	})
}
