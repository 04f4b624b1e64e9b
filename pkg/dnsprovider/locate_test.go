package dnsprovider_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/clouddns"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/etcd"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/kubernetes"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/zonefile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/route53"
)

// checkStores opens each spelling of each store. Those of one store, and no others, must be in one place.
func checkStores[O any, P dnsprovider.Locator](t *testing.T, zone dnsprovider.Zone, open func(O) (P, error), stores [][]O) {
	t.Helper()
	storeAt := map[string]int{}
	for store, spellings := range stores {
		for i, options := range spellings {
			provider, err := open(options)
			if err != nil {
				t.Fatal(err)
			}
			place := provider.Locate(zone)
			other, known := storeAt[place]
			if known && other != store {
				t.Errorf("%+v is at %q, and so is %+v", options, place, stores[other][0])
			}
			if !known && i > 0 {
				t.Errorf("%+v is at %q, and %+v is not", options, place, spellings[0])
			}
			storeAt[place] = store
		}
	}
}

func TestADirectoryIsOneStoreByAnyPath(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	err := errors.Join(
		os.MkdirAll("srv/zones", 0o700), os.Symlink("srv/zones", "link"), os.Symlink("srv/later", "dangling"), os.Symlink("loop", "loop"),
	)
	if err != nil {
		t.Fatal(err)
	}
	checkStores(t, dnsprovider.Zone{}, zonefile.New, [][]zonefile.Options{
		{
			{Dir: "srv/zones"}, {Dir: "./srv/zones/"}, {Dir: filepath.Join(root, "link")},
			{Dir: "link", Port: 5353, Plugins: []string{"log"}, MountDir: "/zones"},
		},
		{{Dir: "srv/zones/not/yet"}, {Dir: "link/not/yet"}},
		{{Dir: "srv/later"}, {Dir: "dangling"}},
		{{Dir: "loop"}},
	})
	t.Chdir(filepath.Join(root, "link"))
	checkStores(t, dnsprovider.Zone{}, zonefile.New, [][]zonefile.Options{{{Dir: ".."}, {Dir: filepath.Join(root, "srv")}}, {{Dir: root}}})
}

func TestEtcdIsOneStoreByItsMembersAndPrefix(t *testing.T) {
	testenv.Setenv(t, testenv.Closed)
	open := func(options etcd.Options) (*etcd.Provider, error) {
		provider, err := etcd.New(t.Context(), options)
		if err == nil {
			t.Cleanup(func() { _ = provider.Close() })
		}
		return provider, err
	}
	const a, b = "127.0.0.1:1", "127.0.0.2:1"
	checkStores(t, dnsprovider.Zone{}, open, [][]etcd.Options{
		{{Endpoints: []string{a, b}}, {Endpoints: []string{b, a, b}, Prefix: "skydns/", MaxTxnOps: 512}},
		{{Endpoints: []string{a, b}, Prefix: "/other"}},
		{{Endpoints: []string{a}}},
	})
}

func TestACoreDNSIsOneStoreByItsServerAndConfigMap(t *testing.T) {
	type spelling struct {
		server  string
		options kubernetes.Options
	}
	open := func(s spelling) (*kubernetes.Provider, error) {
		return kubernetes.New(&rest.Config{Host: s.server}, s.options)
	}
	plain := kubernetes.Options{Namespace: "kube-system", ConfigMap: "coredns"}
	tuned := kubernetes.Options{Namespace: "kube-system", ConfigMap: "coredns", Workload: "deploy/coredns", Port: 5353, MountDir: "/z"}
	checkStores(t, dnsprovider.Zone{}, open, [][]spelling{
		{{"https://127.0.0.1", plain}, {"https://127.0.0.1:443/", tuned}},
		{{"https://127.0.0.1:1", plain}},
		{{"https://127.0.0.1/clusters/blue", plain}},
		{{"https://127.0.0.1", kubernetes.Options{Namespace: "edge", ConfigMap: "coredns"}}},
		{{"https://127.0.0.1", kubernetes.Options{Namespace: "kube-system", ConfigMap: "edge"}}},
	})
}

func TestCloudDNSIsOneStoreByItsEndpointAndProject(t *testing.T) {
	testenv.Setenv(t, testenv.Closed)
	open := func(options clouddns.Options) (*clouddns.Provider, error) { return clouddns.New(t.Context(), options) }
	checkStores(t, dnsprovider.Zone{ID: "main"}, open, [][]clouddns.Options{
		{{Project: "p", Endpoint: "http://127.0.0.1:1"}, {Project: "p/", Endpoint: "http://127.0.0.1:1/"}},
		{{Project: "q", Endpoint: "http://127.0.0.1:1"}},
		{{Project: "p", Endpoint: "http://127.0.0.2:1"}},
	})
}

func TestAHostedZoneIsOneZoneWhateverTheCredentials(t *testing.T) {
	testenv.Setenv(t, testenv.Closed)
	open := func(options route53.Options) (*route53.Provider, error) { return route53.New(t.Context(), options) }
	const role = "arn:aws:iam::111111111111:role/dns"
	checkStores(t, dnsprovider.Zone{ID: "Z1"}, open, [][]route53.Options{{{}, {Role: role}, {Region: "eu-west-1"}}})
	checkStores(t, dnsprovider.Zone{}, open, [][]route53.Options{
		{{Region: "us-east-1"}, {Region: "eu-west-1"}},
		{{Region: "us-east-1", Role: role}, {Region: "eu-west-1", Role: role, ExternalID: "x"}},
		{{Region: "cn-north-1"}, {Region: "cn-northwest-1"}},
		{{Region: "us-gov-west-1"}},
	})
}
