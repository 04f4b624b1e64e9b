package test

import (
	"fmt"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/test/etcdtest"
)

// crowd is more keys than dnsctl reads below a name at once.
const crowd = 300

func (s *skydns) putCrowd(key, value string) {
	s.Helper()
	for i := range crowd {
		if _, err := s.client.Put(s.Context(), s.root+fmt.Sprintf(key, i), fmt.Sprintf(value, i)); err != nil {
			s.Fatal(err)
		}
	}
}

func TestEtcdReadsALargeSetWhole(t *testing.T) {
	t.Parallel()
	s := startSkyDNS(t, etcdtest.Start(t, 1)[0])
	s.putCrowd("/c1/api/-dnsctl-aaaa-%04d", `{"host":"2001:db8::1:%d","dnsctl":"record"}`)
	sets, err := s.provider.Get(t.Context(), s.zone, []string{etcdAPI})
	if err != nil || len(sets) != 1 || len(sets[0].Values) != crowd {
		t.Errorf("got %.200s, %v", fmt.Sprint(sets), err)
	}
}

func TestEtcdDoesNotWriteBesideARecordThatLiesBehindOtherKeys(t *testing.T) {
	t.Parallel()
	s := startSkyDNS(t, etcdtest.Start(t, 1)[0])
	s.putCrowd("/c1/api/h%d/x1", `{"host":"192.0.2.8","targetstrip":1,"group":"h%d"}`)
	const theirs = `{"host":"192.0.2.9","targetstrip":1}`
	if _, err := s.client.Put(t.Context(), s.root+"/c1/api/x1", theirs); err != nil {
		t.Fatal(err)
	}
	ours := []dnsprovider.Change{{New: &dnsprovider.RecordSet{Name: etcdAPI, Type: "A", TTL: 60, Values: []string{"192.0.2.1"}}}}
	_, err := s.provider.Apply(t.Context(), s.zone, ours)
	mentions(t, fmt.Sprint(err), "/c1/api/x1, behind more than 256 keys")

	// The fix that it gives brings the record into sight.
	if _, err := s.client.Put(t.Context(), s.root+"/c1/api/0", theirs); err != nil {
		t.Fatal(err)
	}
	sets, err := s.provider.Get(t.Context(), s.zone, []string{etcdAPI})
	mentions(t, fmt.Sprint(sets, err), "192.0.2.9")
}
