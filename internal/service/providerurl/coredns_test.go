package providerurl

import (
	"reflect"
	"strings"
	"testing"
)

func TestEtcd(t *testing.T) {
	for text, want := range map[string]Etcd{
		"coredns+etcd://etcd:2379":                             {Endpoints: []string{"etcd:2379"}},
		"coredns+etcd://a:1,[2001:db8::1]:2/x/y?maxTxnOps=512": {[]string{"a:1", "[2001:db8::1]:2"}, "x/y", 512},
	} {
		if got, err := Parse(text); err != nil || !reflect.DeepEqual(got.Etcd, want) {
			t.Errorf("Parse(%q) = %+v, %v; want %+v", text, got.Etcd, err, want)
		}
	}
}

func TestBadCoreDNSURLs(t *testing.T) {
	for text, want := range map[string]string{
		"coredns+etcd://":                             "the endpoint is missing",
		"coredns+k8s://coredns":                       "NAMESPACE/CONFIGMAP, such as",
		"coredns+k8s://me:s3cret@kube-system/coredns": "NAMESPACE/CONFIGMAP, such as",
		"coredns+etcd://etcd":                         "not HOST:PORT",
		"coredns+etcd://a:1,":                         "not HOST:PORT",
		"coredns+etcd://https://a:1":                  "has no scheme",
		"coredns+etcd://root:s3cret@etcd:2379":        "a login goes in ETCDCTL_USER",
		"coredns+etcd://a:1?password=s3cret":          "is not an option",
		"coredns+etcd://a:1?maxTxnOps=0":              "not a number above 0",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("Parse(%q) = %v, want %q and no secret", text, err, want)
		}
	}
}
