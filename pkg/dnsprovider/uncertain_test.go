package dnsprovider_test

import (
	"context"
	"errors"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/clouddns"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/route53"
)

// fate is what a fake cloud does with a request.
type fate int

const (
	answer fate = iota
	deny
	drop
	crash
)

type cloudProvider interface {
	dnsprovider.Provider
	dnsprovider.ZoneCreator
	dnsprovider.ZoneDeleter
	dnsprovider.NetworkAttacher
}

// fakeCloud has a private zone of dnsctl's, and a network that is not attached to it yet.
type fakeCloud struct {
	provider cloudProvider
	zone     dnsprovider.Zone
	network  dnsprovider.Network
}

var readAction = regexp.MustCompile(`:(Get|List)|\.(get|list)$`)

func startRoute53(t *testing.T, decide func(action string) fate) fakeCloud {
	server := fakeaws.Start()
	t.Cleanup(server.Close)
	testenv.Setenv(t, server.URL)
	first, second := fakeaws.VPC{ID: "vpc-1", Region: "eu-west-1"}, fakeaws.VPC{ID: "vpc-2", Region: "eu-west-1"}
	server.AddVPC(second)
	server.AddZone(fakeaws.Zone{ID: "Z1", Name: "example.com", VPCs: []fakeaws.VPC{first}})
	faults := map[fate]fakeaws.Fault{deny: fakeaws.Deny, drop: fakeaws.DropRequest, crash: fakeaws.Crash}
	server.Intercept(func(call fakeaws.Call) fakeaws.Fault { return faults[decide(call.Action)] })
	provider, err := route53.New(t.Context(), route53.Options{Region: "eu-west-1"})
	if err != nil {
		t.Fatal(err)
	}
	return fakeCloud{provider, dnsprovider.Zone{ID: "Z1", Name: "example.com", Marked: true}, dnsprovider.Network{ID: second.ID}}
}

func startCloudDNS(t *testing.T, decide func(action string) fate) fakeCloud {
	server := fakegcp.Start()
	t.Cleanup(server.Close)
	testenv.Setenv(t, testenv.Closed)
	server.AddZone("p", fakegcp.ManagedZone{Name: "main", DNSName: "example.com.", Visibility: "private"})
	faults := map[fate]fakegcp.Fault{deny: fakegcp.Deny, drop: fakegcp.DropRequest, crash: fakegcp.Crash}
	server.Intercept(func(action string) fakegcp.Fault { return faults[decide(action)] })
	provider, err := clouddns.New(t.Context(), clouddns.Options{Project: "p", Endpoint: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	zone := dnsprovider.Zone{ID: "main", Name: "example.com", Marked: true}
	return fakeCloud{provider, zone, dnsprovider.Network{ID: "projects/p/global/networks/n"}}
}

func (c fakeCloud) write(ctx context.Context, method string) (err error) {
	switch method {
	case "Apply":
		set := &dnsprovider.RecordSet{Name: "a.example.com", Type: "A", TTL: 60, Values: []string{"192.0.2.1"}}
		_, err = c.provider.Apply(ctx, c.zone, []dnsprovider.Change{{New: set}})
	case "CreateZone":
		_, err = c.provider.CreateZone(ctx, dnsprovider.NewZone{Name: "example.org"})
	case "DeleteZone":
		_, err = c.provider.DeleteZone(ctx, c.zone)
	case "AttachNetwork":
		err = c.provider.AttachNetwork(ctx, c.zone, c.network)
	}
	return err
}

func TestACloudWriteIsUncertainOnlyIfItMayHaveApplied(t *testing.T) {
	clouds := map[string]func(*testing.T, func(string) fate) fakeCloud{"Route 53": startRoute53, "Cloud DNS": startCloudDNS}
	cases := map[string]struct {
		// first is the fate of the first write. Later ones are denied.
		first             fate
		cancel, uncertain bool
	}{
		"denied":                              {first: deny},
		"cancelled on its way":                {first: drop, cancel: true, uncertain: true},
		"unanswered, and denied on a retry":   {first: drop, uncertain: true},
		"a server's failure, and then denied": {first: crash, uncertain: true},
	}
	for cloudName, start := range clouds {
		for _, method := range []string{"Apply", "CreateZone", "DeleteZone", "AttachNetwork"} {
			for name, c := range cases {
				t.Run(cloudName+"/"+method+"/"+name, func(t *testing.T) {
					ctx, cancel := context.WithCancel(t.Context())
					defer cancel()
					var writes atomic.Int32
					cloud := start(t, func(action string) fate {
						if readAction.MatchString(action) {
							return answer
						}
						if writes.Add(1) > 1 {
							return deny
						}
						if c.cancel {
							cancel()
						}
						return c.first
					})
					err := cloud.write(ctx, method)
					if err == nil || writes.Load() == 0 || errors.Is(err, dnsprovider.ErrUncertain) != c.uncertain {
						t.Errorf("after %d writes: %v; want a failure that is uncertain: %v", writes.Load(), err, c.uncertain)
					}
				})
			}
		}
	}
}

func TestAHostedZoneThatCannotBeReadBackIsUncertain(t *testing.T) {
	var created atomic.Bool
	cloud := startRoute53(t, func(action string) fate {
		if created.Load() {
			return deny
		}
		created.Store(action == "route53:CreateHostedZone")
		return answer
	})
	err := cloud.write(t.Context(), "CreateZone")
	if _, denied := errors.AsType[*dnsprovider.DeniedError](err); !denied || !errors.Is(err, dnsprovider.ErrUncertain) {
		t.Errorf("got %v, want a denial that is uncertain", err)
	}
}
