package clusterdomain

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestAddresses(t *testing.T) {
	const (
		dns       = "/api/v1/namespaces/kube-system/services/kube-dns"
		api       = "/api/v1/namespaces/default/services/kubernetes"
		endpoints = "/api/v1/namespaces/default/endpoints/kubernetes"
		named     = "ports: [{name: https, port: 443}, {name: dns, port: 53}]"
		unnamed   = "ports: [{name: dns, port: 8053}, {name: other, port: 53}]"
		none      = "Services in kube-system: none with port 53 selects CoreDNS's pods; " +
			"Services in openshift-dns: none with port 53 selects CoreDNS's pods; "
	)
	apiWithDNS := serves("spec: {clusterIP: 172.30.0.1, " + named + "}")
	headless := serves("spec: {clusterIP: None, clusterIPs: [None], " + named + "}")
	both := serves("subsets: [{addresses: [{ip: 192.0.2.1}], " + unnamed +
		"}, {addresses: [{ip: 0.0.0.0}, {ip: 192.0.2.2}, {ip: 192.0.2.3}], " + named + "}]")
	for want, objects := range map[string]routes{
		"[10.96.0.10 fd00::a] Service kube-system/kube-dns": {
			dns: serves("spec: {clusterIP: 10.96.0.10, clusterIPs: [10.96.0.10, 'fd00::a']}"), api: apiWithDNS,
		},
		"[172.30.0.1] Service default/kubernetes":  {dns: headless, api: apiWithDNS, endpoints: both},
		"[192.0.2.2] Endpoints default/kubernetes": {dns: denied(), api: headless, endpoints: both},
		"Service kube-system/kube-dns: get services in namespace kube-system: Internal error occurred: no leader": {
			dns: fails(apierrors.NewInternalError(errors.New("no leader"))), api: apiWithDNS,
		},
		"[2001:db8::1] Endpoints default/kubernetes": {
			endpoints: serves("subsets: [{addresses: [{ip: '2001:db8::1'}], " + unnamed + "}]"),
		},
		"there is no Service kube-system/kube-dns; " + none + "Service default/kubernetes: no port 53 named dns; " +
			"Endpoints default/kubernetes: refused at 192.0.2.1:53": {
			api:       serves("spec: {clusterIP: 172.30.0.1, " + unnamed + "}"),
			endpoints: serves("subsets: [{addresses: [{ip: 192.0.2.1}], " + unnamed + "}]"),
		},
		`Service kube-system/kube-dns: no usable cluster IP (it has "0.0.0.0"); ` + none +
			`Service default/kubernetes: missing the right to get services in namespace default; ` +
			`Endpoints default/kubernetes: no endpoint with a port 53`: {
			dns: serves("spec: {clusterIP: 0.0.0.0}"), api: denied(),
			endpoints: serves("subsets: [{" + named + "}, {addresses: [{ip: 192.0.2.1}]}]"),
		},
	} {
		objects["/api/v1/namespaces/{any}/services"] = serves("items: []")
		cluster := objects.cluster(t, "")
		cluster.dial = func(_ context.Context, network, address string) (net.Conn, error) {
			if network != "tcp" || address != "[2001:db8::1]:53" {
				return nil, errors.New("refused at " + address)
			}
			connection, _ := net.Pipe()
			return connection, nil
		}
		addresses, from, err := cluster.Addresses(t.Context())
		got := fmt.Sprint(addresses, " ", from)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestTheServiceIsFoundByWhatItSelects(t *testing.T) {
	const (
		system    = "/api/v1/namespaces/kube-system/services"
		openShift = "/api/v1/namespaces/openshift-dns/services"
		pods      = "/api/v1/namespaces/kube-system/pods"
		usual     = "k8s-app: kube-dns"
	)
	service := func(name, selector, address string) string {
		return fmt.Sprintf("{metadata: {name: %s, namespace: kube-system}, spec: {type: ClusterIP, selector: {%s}, clusterIP: %s, "+
			"ports: [{port: 53, protocol: UDP}]}}", name, selector, address)
	}
	list := func(items ...string) http.HandlerFunc { return serves("items: [" + strings.Join(items, ", ") + "]") }
	podsByLabel := func(w http.ResponseWriter, r *http.Request) {
		image := map[string]string{"app=dns": "example.net/coredns:1", "app=bind": "coredns.example.net/bind:9"}
		list("{spec: {containers: [{name: main, image: '"+image[r.FormValue("labelSelector")]+"'}]}}")(w, r)
	}
	unusual := list(service("bind", "app: bind", "10.0.0.2"), service("dns", "app: dns", "10.0.0.3"))
	for want, objects := range map[string]routes{
		"[10.43.0.10] Service kube-system/rke2-coredns-rke2-coredns": {system: list(
			service("kube-dns-upstream", usual, "10.43.0.2"),
			strings.Replace(service("external", usual, "10.43.0.3"), "ClusterIP", "LoadBalancer", 1),
			strings.Replace(service("metrics", usual, "10.43.0.4"), "53", "9153", 1),
			strings.Replace(service("tcp", usual, "10.43.0.5"), "UDP", "TCP", 1),
			service("headless", usual, "None"),
			service("rke2-coredns-rke2-coredns", usual, "10.43.0.10"),
		)},
		"[172.30.0.10] Service openshift-dns/dns-default": {
			system: denied(), openShift: list(service("dns-default", "dns.operator.openshift.io/daemonset-dns: default", "172.30.0.10")),
		},
		"[10.0.0.3] Service kube-system/dns":                      {system: unusual, pods: podsByLabel},
		"Services in kube-system: missing the right to list pods": {system: unusual, pods: denied()},
		"several select CoreDNS's pods: a, b": {
			system: list(service("a", usual, "10.0.0.2"), service("b", usual, "10.0.0.3")),
		},
	} {
		addresses, from, err := objects.cluster(t, "").Addresses(t.Context())
		if got := fmt.Sprint(addresses, " ", from, " ", err); !strings.Contains(got, want) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestNodeLocalAddresses(t *testing.T) {
	const (
		sets = "/apis/apps/v1/namespaces/kube-system/daemonsets"
		maps = "/api/v1/namespaces/kube-system/configmaps"
	)
	runs := func(pod string) http.HandlerFunc { return serves("items: [{spec: {template: {spec: {" + pod + "}}}}]") }
	corefiles := serves(`items: [{metadata: {name: coredns}, data: {Corefile: ". {\n bind 10.0.0.1\n}"}},
  {metadata: {name: nodelocaldns}, data: {Corefile: "k.example {\n bind 169.254.25.10\n}\n. {\n bind 169.254.25.10 0.0.0.0\n}"}}]`)
	for _, c := range []struct {
		sets, maps http.HandlerFunc
		want       string
	}{
		{runs("hostNetwork: true, containers: [{args: [-localip, '169.254.20.10,10.0.0.10']}]"), denied(), "[169.254.20.10 10.0.0.10]"},
		{runs("hostNetwork: true, containers: [{command: [sh, -c, 'exec /node-cache --localip=fd00::1 -v']}]"), denied(), "[fd00::1]"},
		{runs("containers: [{args: [-localip, 169.254.20.10]}]"), corefiles, "[]"},
		// A ConfigMap that outlived its DaemonSet answers no query.
		{serves("items: []"), corefiles, "[]"},
		{denied(), corefiles, "[169.254.25.10]"},
		{denied(), denied(), "missing the right to list daemonsets.apps in namespace kube-system"},
	} {
		addresses, err := routes{sets: c.sets, maps: c.maps}.cluster(t, "").NodeLocalAddresses(t.Context())
		got := fmt.Sprint(addresses)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
