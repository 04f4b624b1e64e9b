package connect_test

import (
	"bytes"
	"errors"
	"io"
	"net/netip"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/connect"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

const (
	files        = "coredns+file://."
	etcd         = "coredns+etcd://127.0.0.1:1"
	withEndpoint = "clouddns://p?endpoint=" + testenv.Closed
	// unopenable is a well-formed URL of a profile that does not exist.
	unopenable = "route53://?profile=absent"
)

// startAWS points every default at loopback, and makes an empty directory the working one.
func startAWS(t *testing.T) *fakeaws.Server {
	t.Helper()
	aws := fakeaws.Start()
	t.Cleanup(aws.Close)
	testenv.Setenv(t, aws.URL)
	t.Chdir(t.TempDir())
	aws.AddZone(fakeaws.Zone{ID: "Z1", Name: "example.com"})
	return aws
}

func newSession(t *testing.T, opts connect.Options) *connect.Session {
	t.Helper()
	session := connect.New(opts)
	t.Cleanup(func() {
		if err := session.Close(); err != nil {
			t.Error(err)
		}
	})
	return session
}

// literal is a spec as a program would write it, with no defaults.
func literal(name, provider string) cluster.Spec {
	target := cluster.Target{Addresses: []netip.Addr{netip.MustParseAddr("192.0.2.1")}}
	return cluster.Spec{Name: name, Provider: provider, API: cluster.API{Target: target}}
}

func kindOf(provider dnsprovider.Provider) string {
	if provider == nil {
		return ""
	}
	return provider.Traits().Name
}

func mentions(err error, text string) bool {
	return err != nil && strings.Contains(err.Error(), text)
}

func TestWhoChoosesTheProviders(t *testing.T) {
	type options = connect.Options
	labels := connect.Labels{Provider: "STORE", Parent: "ABOVE", AnyOption: "a setting"}
	for name, c := range map[string]struct {
		opts                                      options
		inSpec, delegateFrom, variable, cloudName string
		provider, parent, fault                   string
	}{
		"the option first":       {opts: options{Provider: "route53"}, inSpec: files, variable: etcd, provider: "route53"},
		"then the spec":          {inSpec: files, variable: etcd, cloudName: "aws", provider: "coredns+file"},
		"then the variable":      {variable: files, cloudName: "aws", provider: "coredns+file"},
		"then the cloud":         {cloudName: "aws", provider: "route53"},
		"none":                   {fault: "no DNS provider: give Options.Provider, spec.provider or DNSCTL_PROVIDER as one of"},
		"none, labelled":         {opts: options{Labels: labels}, fault: "give STORE, spec.provider"},
		"none, and none needed":  {opts: options{ProviderOptional: true}},
		"optional, but given":    {opts: options{ProviderOptional: true}, inSpec: files, provider: "coredns+file"},
		"a bad option":           {opts: options{Provider: "x", Labels: labels}, fault: `STORE: "x" does not start a provider URL`},
		"a bad spec":             {inSpec: "x", variable: files, fault: `c.example.com: spec.provider: "x" does not`},
		"a bad variable":         {variable: "x", fault: `DNSCTL_PROVIDER: "x" does not`},
		"a bad spec, overridden": {opts: options{Provider: files}, inSpec: "x", provider: "coredns+file"},

		"an option's endpoint":  {opts: options{Provider: withEndpoint}, provider: "clouddns"},
		"a variable's endpoint": {variable: withEndpoint, provider: "clouddns"},
		"a spec's endpoint":     {inSpec: withEndpoint, fault: "spec.provider: endpoint is taken only from an option or"},
		"an endpoint, labelled": {opts: options{Labels: labels}, inSpec: withEndpoint, fault: "only from a setting or"},
		"a parent's endpoint":   {inSpec: files, delegateFrom: withEndpoint, fault: "spec.zone.delegateFrom: endpoint is taken only"},

		"the spec's parent": {inSpec: files, delegateFrom: "route53", provider: "coredns+file", parent: "route53"},
		"same, in the spec": {inSpec: files, delegateFrom: "same", provider: "coredns+file", parent: "coredns+file"},
		"same, as the option": {
			opts: options{Parent: "same"}, inSpec: "route53", delegateFrom: files, provider: "route53", parent: "route53",
		},
		"the option's parent": {
			opts: options{Parent: withEndpoint}, inSpec: "route53", delegateFrom: "x", provider: "route53", parent: "clouddns",
		},
		"a bad parent":         {opts: options{Parent: "x", Labels: labels}, inSpec: files, fault: `ABOVE: "x" does not`},
		"same is not a store":  {inSpec: "same", fault: `"same" does not start`},
		"one that cannot open": {inSpec: unopenable, provider: "route53"},
	} {
		t.Run(name, func(t *testing.T) {
			startAWS(t)
			t.Setenv(connect.ProviderVariable, c.variable)
			spec := literal("c.example.com", c.inSpec)
			spec.Zone.DelegateFrom, spec.Cloud.Name = c.delegateFrom, c.cloudName
			session := newSession(t, c.opts)

			clusters, err := session.Clusters(t.Context(), []cluster.Spec{spec})
			if c.fault != "" {
				if !mentions(err, c.fault) {
					t.Errorf("got %v, want %s", err, c.fault)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if got := clusters[0]; kindOf(got.Provider) != c.provider || kindOf(got.Parent) != c.parent {
				t.Errorf("got the provider %q and the parent %q", kindOf(got.Provider), kindOf(got.Parent))
			}
			if traits, err := session.Traits(spec); err != nil || traits.Name != c.provider {
				t.Errorf("got the traits %+v, %v", traits, err)
			}
		})
	}
}

func TestClustersOfOnePartitionShareAProvider(t *testing.T) {
	startAWS(t)
	var specs []cluster.Spec
	for _, region := range []string{"eu-west-1", "us-east-2", "us-gov-west-1"} {
		specs = append(specs, cluster.Spec{Name: region + ".example.com", Cloud: cluster.Cloud{Name: "aws", Region: region}})
	}
	clusters, err := newSession(t, connect.Options{}).Clusters(t.Context(), specs)
	if err != nil {
		t.Fatal(err)
	}
	if clusters[0].Provider != clusters[1].Provider || clusters[0].Provider == clusters[2].Provider {
		t.Error("want one provider for the first two regions, and another for GovCloud")
	}
}

func TestAFaultInAnySpecStopsTheRunBeforeAnyRequest(t *testing.T) {
	const first = "a.example.com"
	for want, record := range map[string]cluster.Record{
		`"MX" is not one of`:  {Name: "b.example.com", Type: "MX", Values: []string{"1 mail.example.com"}},
		"points at itself":    {Name: "b.example.com", Target: cluster.Target{Host: "b.example.com"}},
		"wants other records": {Name: "api." + first, Type: "A", Values: []string{"192.0.2.9"}},
	} {
		aws := startAWS(t)
		faulty := literal("b.example.com", "route53")
		faulty.Records = []cluster.Record{record}
		_, err := newSession(t, connect.Options{}).Plan(t.Context(), []cluster.Spec{literal(first, "route53"), faulty}, plan.Options{})
		if calls := aws.TakeCalls(); !mentions(err, want) || len(calls) > 0 {
			t.Errorf("got %v after %d requests, want %s", err, len(calls), want)
		}
	}
}

func TestABystanderIsARivalHoweverItSpellsTheStore(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for url, isSameStore := range map[string]bool{
		"coredns+file://.": true, "coredns+file://" + dir: true, "coredns+file://.?port=5353": true,
		"coredns+file://" + t.TempDir(): false,
	} {
		rival := literal("b.example.com", url)
		rival.Records = []cluster.Record{{Name: "api.a.example.com", Type: "A", Values: []string{"192.0.2.9"}}}
		specs := []cluster.Spec{literal("a.example.com", "coredns+file://.")}
		_, err := newSession(t, connect.Options{}).Plan(t.Context(), specs, plan.Options{Bystanders: []cluster.Spec{rival}})
		if mentions(err, "wants other records") != isSameStore {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestClustersThatDisagreeCanBeRemoved(t *testing.T) {
	startAWS(t)
	specs := []cluster.Spec{literal("a.example.com", "route53"), literal("b.example.com", "route53")}
	specs[1].Records = []cluster.Record{{Name: "api.a.example.com", Type: "A", Values: []string{"192.0.2.9"}}}
	plans, err := newSession(t, connect.Options{}).Plan(t.Context(), specs, plan.Options{Goal: plan.Remove})
	if err != nil || plans[0].Err != nil || plans[1].Err != nil {
		t.Errorf("got %+v, %v", plans, err)
	}
}

func TestAProviderThatCannotBeOpenedFailsOnlyItsClusters(t *testing.T) {
	startAWS(t)
	specs := []cluster.Spec{literal("a.example.com", unopenable), literal("B.example.com", "route53")}
	plans, err := newSession(t, connect.Options{}).Plan(t.Context(), specs, plan.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if !mentions(plans[0].Err, "a.example.com: spec.provider: ") {
		t.Errorf("the first cluster got %v", plans[0].Err)
	}
	if p := plans[1]; p.Err != nil || len(p.Changes) == 0 || p.Spec.API.PublicName != "api.b.example.com" {
		t.Errorf("the second cluster got %+v", p)
	}
	if specs[1].Name != "B.example.com" || specs[1].API.PublicName != "" {
		t.Errorf("the caller's spec became %+v", specs[1])
	}
}

func TestOnlyARemovalConnectsAClusterThatPublishesNothing(t *testing.T) {
	const typeNone, gossip = "c.example.com", "c.k8s.local"
	for name, c := range map[string]struct {
		cluster, url string
		goal         plan.Goal
		connected    bool
		faultOnUse   string
	}{
		"converge":     {cluster: typeNone, url: "route53", goal: plan.Converge},
		"precreate":    {cluster: typeNone, url: "x", goal: plan.Precreate},
		"remove":       {cluster: typeNone, url: "route53", goal: plan.Remove, connected: true},
		"gossip":       {cluster: gossip, url: "route53", goal: plan.Remove},
		"no URL":       {cluster: typeNone, goal: plan.Remove},
		"a bad URL":    {cluster: typeNone, url: "x", goal: plan.Remove, connected: true, faultOnUse: "does not start a provider URL"},
		"an endpoint":  {cluster: typeNone, url: withEndpoint, goal: plan.Remove, connected: true, faultOnUse: "endpoint is taken only"},
		"no such user": {cluster: typeNone, url: unopenable, goal: plan.Remove, connected: true, faultOnUse: "absent"},
	} {
		t.Run(name, func(t *testing.T) {
			aws := startAWS(t)
			spec := cluster.Spec{Name: c.cluster, Provider: c.url, Unpublished: "it has no DNS"}
			plans, err := newSession(t, connect.Options{}).Plan(t.Context(), []cluster.Spec{spec}, plan.Options{Goal: c.goal})
			if err != nil {
				t.Fatal(err)
			}
			provider := plans[0].Provider
			if !c.connected {
				if calls := aws.TakeCalls(); provider != nil || len(calls) > 0 {
					t.Errorf("got the provider %v and %d requests", provider, len(calls))
				}
				return
			}
			if provider == nil {
				t.Fatal("got no provider")
			}
			_, err = provider.Zones(t.Context(), dnsprovider.ZoneQuery{})
			if c.faultOnUse == "" && err != nil || c.faultOnUse != "" && !mentions(err, c.faultOnUse) {
				t.Errorf("using it gave %v, want %q", err, c.faultOnUse)
			}
		})
	}
}

// savePlan saves a plan to create a cluster's own zone on Route 53, and to delegate it from this parent.
func savePlan(t *testing.T, parent string) string {
	t.Helper()
	spec := literal("c.example.com", "route53")
	spec.Zone = cluster.Zone{Name: spec.Name, Create: true}
	plans, err := newSession(t, connect.Options{Parent: parent}).Plan(t.Context(), []cluster.Spec{spec}, plan.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if plans[0].Err != nil {
		t.Fatal(plans[0].Err)
	}
	var saved bytes.Buffer
	if err := plan.Save(&saved, plans); err != nil {
		t.Fatal(err)
	}
	return saved.String()
}

func TestASavedPlanIsTrustedNoMoreThanASpec(t *testing.T) {
	startAWS(t)
	saved := savePlan(t, connect.SameProvider)
	const provider, parent = `"url": "route53"`, `"url": "same"`
	for name, c := range map[string]struct {
		opts             connect.Options
		field, url, want string
	}{
		"as it was saved":       {field: provider, url: "route53"},
		"an endpoint":           {field: provider, url: withEndpoint, want: "endpoint is taken only"},
		"a parent's endpoint":   {field: parent, url: withEndpoint, want: "endpoint is taken only"},
		"no provider":           {field: provider, want: connect.ErrNoProvider.Error()},
		"no parent":             {field: parent, want: "give it with Options.Parent=URL"},
		"the option's provider": {opts: connect.Options{Provider: "route53"}, field: provider, url: withEndpoint},
		"the option's parent":   {opts: connect.Options{Parent: "route53"}, field: parent, url: withEndpoint},
	} {
		edited := strings.Replace(saved, c.field, `"url": "`+c.url+`"`, 1)
		plans, err := newSession(t, c.opts).OpenPlan(t.Context(), strings.NewReader(edited))
		switch {
		case c.want != "" && !mentions(err, c.want):
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		case c.want == "" && (err != nil || !plans[0].Writable() || plans[0].Parent != plans[0].Provider):
			t.Errorf("%s: got %+v, %v", name, plans, err)
		}
	}
}

func TestAStandInForCloudDNSIsNotSavedAndAlsoAnswersForCompute(t *testing.T) {
	startAWS(t)
	gcp := fakegcp.Start()
	defer gcp.Close()
	gcp.AddForwardingRule("p", "r", fakegcp.ForwardingRule{
		Name: "api-c", Address: "192.0.2.7", Scheme: "EXTERNAL", Labels: map[string]string{"k8s-io-cluster-name": "c-example-com"},
	})
	url := "clouddns://p?endpoint=" + gcp.URL
	spec := cluster.Spec{Name: "c.example.com", Cloud: cluster.Cloud{Name: "gce", Project: "p", Region: "r"}}
	clusters, err := newSession(t, connect.Options{Provider: url, Parent: url}).Clusters(t.Context(), []cluster.Spec{spec})
	if err != nil {
		t.Fatal(err)
	}
	c := clusters[0]
	if c.ProviderURL != "" || c.ParentURL != "" {
		t.Errorf("a plan would keep %q and %q", c.ProviderURL, c.ParentURL)
	}
	balancer, err := c.Cloud.LoadBalancer(t.Context(), c.Spec, model.Target{LoadBalancer: "api"})
	if err != nil || len(balancer.Addresses) != 1 {
		t.Errorf("got %+v, %v", balancer, err)
	}
}

func TestProviderWithoutACluster(t *testing.T) {
	startAWS(t)
	if _, err := newSession(t, connect.Options{}).Provider(t.Context()); !errors.Is(err, connect.ErrNoProvider) {
		t.Errorf("with no URL, got %v", err)
	}
	if _, err := newSession(t, connect.Options{Provider: unopenable}).Provider(t.Context()); !mentions(err, "Options.Provider: ") {
		t.Errorf("with an absent profile, got %v", err)
	}
	t.Setenv(connect.ProviderVariable, "route53")
	if provider, err := newSession(t, connect.Options{}).Provider(t.Context()); kindOf(provider) != "route53" {
		t.Errorf("with the variable, got %v, %v", provider, err)
	}
}

func TestCloseEndsEtcdsClient(t *testing.T) {
	startAWS(t)
	session := newSession(t, connect.Options{Provider: etcd})
	provider, err := session.Provider(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if err := session.Close(); err != nil {
		t.Fatal(err)
	}
	// Only the first Close of an etcd client succeeds.
	if err := provider.(io.Closer).Close(); err == nil {
		t.Error("the client was still open")
	}
	if _, err := session.Provider(t.Context()); !errors.Is(err, connect.ErrClosed) {
		t.Errorf("the session gave %v", err)
	}
}
