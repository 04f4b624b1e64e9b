package namestatus

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

const api = "api.c1.example.com"

func setOf(recordType string, values ...string) *dnsprovider.RecordSet {
	return &dnsprovider.RecordSet{Name: api, Type: recordType, TTL: 60, Values: values}
}

func aliasOf(recordType string) *dnsprovider.RecordSet {
	return &dnsprovider.RecordSet{Name: api, Type: recordType, Alias: &dnsprovider.Alias{DNSName: "lb.example.net"}}
}

var (
	fresh       = setOf("A", "192.0.2.1")
	old         = setOf("A", "192.0.2.9")
	placeholder = setOf("A", precreate.Value("A"))
	// silent stands for a server that gives no reply.
	silent = &dnsprovider.RecordSet{}
)

// seenAs gives the query an answer from a server for each set.
func seenAs(q Query, sets ...*dnsprovider.RecordSet) evidence {
	q.Name = api
	if q.Type == "" {
		q.Type = "A"
	}
	e := evidence{Query: q}
	for i, set := range sets {
		a := answer{Server: dnscheck.Server{Name: []string{"ns1", "ns2"}[i]}, set: set, nameExists: true}
		if set == silent {
			a.set, a.nameExists, a.Err = nil, false, dnswalk.ErrSilent
		}
		e.answers = append(e.answers, a)
	}
	return e
}

// ofTheZone makes the servers the zone's own, of which one is enough.
func ofTheZone(e evidence) evidence {
	e.redundant = true
	return e
}

func leadingTo(e evidence, t target) evidence {
	e.target = t
	return e
}

func failure(message string) *dnscheck.Check {
	return &dnscheck.Check{Status: dnscheck.Fail, Message: message}
}

func stored(set, want *dnsprovider.RecordSet) Query {
	return Query{HasStore: true, Stored: set, Want: want}
}

func TestTheStateOfAName(t *testing.T) {
	deleted := Query{HasStore: true, Deleted: old}
	lookupFailed := Query{HasStore: true, Stored: old, TargetErr: errors.New("denied")}
	cname, nowhere, unseen := setOf("CNAME", "lb"), target{problem: failure("no such name")}, target{doubt: "no root"}
	tooFar := target{doubt: "too many servers", unknownFix: limitFix}
	notFound := Query{HasStore: true, Stored: aliasOf("A"), Writer: Writer{Kind: PendingApply, Detail: "is not tagged"}}
	aliasAAAA := Query{Type: "AAAA", HasStore: true, Stored: aliasOf("AAAA")}
	tests := []struct {
		name    string
		seen    evidence
		goal    Goal
		state   State
		message string
	}{
		{"served everywhere", seenAs(stored(fresh, fresh), fresh, fresh), Resolves, Live, "192.0.2.1"},
		{"any real address will do", seenAs(stored(old, nil), old), Resolves, Live, "192.0.2.9"},
		{"no server to ask", seenAs(stored(fresh, fresh)), Resolves, Live, "192.0.2.1"},
		{"not stored", seenAs(stored(nil, fresh), nil), Resolves, Missing, "does not exist"},
		{"not stored, yet answered", seenAs(stored(nil, fresh), fresh), Resolves, Missing, "a wildcard's, or an old one"},
		{"another value", seenAs(stored(old, fresh), old), Resolves, Wrong, "holds A 192.0.2.9, and the spec wants 192.0.2.1"},
		{"wrong needs no server", seenAs(stored(old, fresh), silent), Resolves, Wrong, "holds A 192.0.2.9"},
		{"one server behind", seenAs(stored(fresh, fresh), fresh, old), Resolves, Propagating, "but ns2 has 192.0.2.9"},
		{"behind outranks silent", seenAs(stored(fresh, fresh), silent, nil), Resolves, Propagating, "but ns2 has nothing"},
		{"a placeholder", seenAs(stored(placeholder, fresh), placeholder), Resolves, Placeholder, "203.0.113.123"},
		{"one named server silent", seenAs(stored(fresh, fresh), fresh, silent), Resolves, Unasked, "ns2 does not answer"},
		{"one of the zone's servers silent", ofTheZone(seenAs(stored(fresh, fresh), fresh, silent)), Resolves, Live, "192.0.2.1"},
		{"all of them silent", ofTheZone(seenAs(stored(fresh, fresh), silent, silent)), Resolves, Unasked, "ns2 does not answer"},
		{"a CNAME to nothing", leadingTo(seenAs(stored(cname, cname), cname), nowhere), CaughtUp, Wrong, "CNAME to lb, which does not"},
		{"a CNAME out of sight", leadingTo(seenAs(stored(cname, cname), cname), unseen), Resolves, Live, "lb"},
		{"a CNAME past dnsctl's limits", leadingTo(seenAs(stored(cname, cname), cname), tooFar), Resolves, Unasked, "too many"},
		{"an alias to nothing", leadingTo(seenAs(stored(aliasOf("A"), nil), nil), nowhere), Resolves, Wrong, "which is gone"},
		{"an alias that the cloud lacks", leadingTo(seenAs(notFound), unseen), Resolves, Wrong, "is not tagged"},
		{"an alias that DNS has, and the cloud lacks", seenAs(notFound), Resolves, Live, "lb.example.net"},
		{"the target's lookup failed", seenAs(lookupFailed, old), Resolves, Unasked, "its target is not known: denied"},
		{"an alias's addresses vary", seenAs(stored(aliasOf("A"), aliasOf("A")), fresh, old), Resolves, Live, "lb.example.net"},
		{"an alias answered by the placeholder", seenAs(stored(aliasOf("A"), nil), placeholder), Resolves, Propagating, "ns1 has"},
		{"a load balancer without IPv6", seenAs(aliasAAAA, nil), Resolves, Live, "lb.example.net"},

		{"DNS alone, silence", seenAs(Query{}, silent, silent), Resolves, Unasked, "ns1 does not answer; ns2"},
		{"DNS alone, nothing there", seenAs(Query{}, nil, nil), Resolves, Missing, "has no A record"},
		{"DNS alone, addresses may differ", seenAs(Query{}, fresh, old), Resolves, Live, "192.0.2.1"},
		{"DNS alone, real beats placeholder", seenAs(Query{}, placeholder, fresh), Resolves, Propagating, "should be 192.0.2.1"},
		{"DNS alone, wanted beats real", seenAs(Query{Want: fresh}, old, fresh), Resolves, Propagating, "should be 192.0.2.1"},

		{"a written placeholder is served", seenAs(stored(placeholder, fresh), placeholder), CaughtUp, Live, "203.0.113.123"},
		{"nothing was written", seenAs(stored(nil, fresh), silent), CaughtUp, Live, ""},
		{"a deleted set lingers", seenAs(deleted, nil, old), CaughtUp, Propagating, "should be nothing, but ns2 has 192.0.2.9"},
		{"a wildcard answers after a deletion", seenAs(deleted, fresh), CaughtUp, Live, "nothing"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got := test.seen.judge(test.goal)
			if got.State != test.state || !strings.Contains(got.Message, test.message) {
				t.Errorf("got %s, %q; want %s, %q", got.State, got.Message, test.state, test.message)
			}
		})
	}
}

func TestTheRowsOfACluster(t *testing.T) {
	live := seenAs(stored(fresh, fresh), fresh)
	noAAAA := seenAs(Query{Type: "AAAA", HasStore: true}, nil)
	wantsAAAA := seenAs(Query{Type: "AAAA", HasStore: true, Want: setOf("AAAA", "2001:db8::1")}, nil)
	hidden := seenAs(Query{HasStore: true, Stored: fresh, Unreachable: failure("a cut hides it")}, silent)
	deleted := seenAs(Query{HasStore: true, Deleted: old}, nil)
	inert := seenAs(Query{Type: "AAAA", HasStore: true, Stored: aliasOf("AAAA")}, nil)
	bogus := live
	bogus.rejection = failure("unsigned")
	noNS, unjudged := failure("no NS set"), &dnscheck.Check{Status: dnscheck.Unknown, Message: "no root"}
	tests := []struct {
		name     string
		names    []evidence
		goal     Goal
		obstacle *dnscheck.Check
		want     []string
	}{
		{"one family is enough", []evidence{live, noAAAA}, Resolves, nil, []string{"A live: 192.0.2.1"}},
		{
			"unless both are wanted", []evidence{live, wantsAAAA}, Resolves, nil,
			[]string{"A live: 192.0.2.1", "AAAA missing: does not exist"},
		},
		{"an unused guess is left out", []evidence{seenAs(Query{Optional: true}, nil)}, Resolves, nil, nil},
		{"a guess in use stays", []evidence{seenAs(Query{Optional: true}, old)}, Resolves, nil, []string{"A live: 192.0.2.9"}},
		{"the first row of a set wins", []evidence{live, seenAs(stored(fresh, old), fresh)}, Resolves, nil, []string{"A live: 192.0.2.1"}},
		{"the type is what is there", []evidence{seenAs(stored(setOf("CNAME", "lb"), nil))}, Resolves, nil, []string{"CNAME live: lb"}},
		{"a broken chain", []evidence{live}, Resolves, noNS, []string{"A missing: does not resolve: no NS set"}},
		{"a cut comes first", []evidence{hidden}, Resolves, noNS, []string{"A missing: does not resolve: a cut hides it"}},
		{"a write is not served behind it", []evidence{live}, CaughtUp, noNS, []string{"A missing: does not resolve: no NS set"}},
		{"a deletion needs no chain", []evidence{deleted}, CaughtUp, noNS, []string{"A live: nothing"}},
		{"a chain that could not be judged", []evidence{live}, Resolves, unjudged, []string{"A unknown: no root"}},
		{"a bad signature", []evidence{bogus}, Resolves, nil, []string{"A missing: does not resolve: unsigned"}},
		{
			"an inert alias beside an address", []evidence{live, inert}, Resolves, nil,
			[]string{"A live: 192.0.2.1", "AAAA live: alias lb.example.net"},
		},
		{
			"an inert alias alone", []evidence{inert}, Resolves, nil,
			[]string{"AAAA wrong: is an alias to a load balancer that has no IPv6 address, and the name has no A record"},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var got []string
			for i := range test.names {
				test.names[i].obstacle = test.obstacle
			}
			for _, result := range judgeAll(test.names, Options{Goal: test.goal}) {
				got = append(got, result.Type+" "+string(result.State)+": "+result.Message)
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestTheFixNamesTheWriter(t *testing.T) {
	tests := []struct {
		writer Writer
		stored *dnsprovider.RecordSet
		want   string
	}{
		{Writer{Kind: Apply}, nil, "dnsctl apply creates it; dnsctl plan"},
		{Writer{Kind: Apply}, old, "dnsctl apply mends it"},
		{Writer{Kind: PendingApply, Detail: "api-c1"}, placeholder, "replaces it once the load balancer exists: api-c1"},
		{Writer{Kind: ApplyWithoutTarget}, nil, "once it has a target"},
		{Writer{Kind: ApplyOrController}, nil, "in a kops cluster, dns-controller creates it"},
		{Writer{Kind: Controller, Detail: "external-dns"}, placeholder, "logs deployment/external-dns"},
		{Writer{Kind: NoController}, placeholder, "nothing in the cluster replaces it"},
		{Writer{Kind: LoadBalancerTool}, nil, "such as Terraform or an installer, creates it"},
		{Writer{Kind: OtherTool}, nil, "the tool that owns the name creates it"},
	}
	for _, test := range tests {
		got := seenAs(Query{HasStore: true, Stored: test.stored, Want: fresh, Writer: test.writer}).judge(Resolves)
		if !strings.Contains(got.Fix, test.want) {
			t.Errorf("%+v: got %q, want %q", test.writer, got.Fix, test.want)
		}
	}
}

func TestPickFindsWhatStandsInASetsPlace(t *testing.T) {
	cname, wantAAAA := setOf("CNAME", "lb"), setOf("AAAA", "2001:db8::1")
	tests := []struct {
		name   string
		query  Query
		held   *dnsprovider.RecordSet
		picked bool
	}{
		{"the same type", Query{Type: "A", Want: fresh}, old, true},
		{"a CNAME for an address", Query{Type: "A", Want: fresh}, cname, true},
		{"an address for a CNAME", Query{Type: "CNAME", Want: cname}, old, true},
		{"either family without a target", Query{Type: "AAAA"}, old, true},
		{"a placeholder of the other family", Query{Type: "AAAA", Want: wantAAAA}, placeholder, true},
		{"not a real set of the other family", Query{Type: "AAAA", Want: wantAAAA}, old, false},
		{"nothing for a deleted set", Query{Type: "A", Deleted: old}, cname, false},
		{"nothing for TXT", Query{Type: "TXT"}, old, false},
	}
	for _, test := range tests {
		got := test.query.Pick([]dnsprovider.RecordSet{*test.held})
		if (got != nil) != test.picked {
			t.Errorf("%s: got %v", test.name, got)
		}
	}
}
