package clusterdomain

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"
)

func TestAddresses(t *testing.T) {
	const (
		dns       = "/api/v1/namespaces/kube-system/services/kube-dns"
		api       = "/api/v1/namespaces/default/services/kubernetes"
		endpoints = "/api/v1/namespaces/default/endpoints/kubernetes"
		named     = "ports: [{name: https, port: 443}, {name: dns, port: 53}]"
		unnamed   = "ports: [{name: dns, port: 8053}, {name: other, port: 53}]"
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
		"[2001:db8::1] Endpoints default/kubernetes": {
			endpoints: serves("subsets: [{addresses: [{ip: '2001:db8::1'}], " + unnamed + "}]"),
		},
		"there is no Service kube-system/kube-dns; Service default/kubernetes: no port 53 named dns; " +
			"Endpoints default/kubernetes: refused at 192.0.2.1:53": {
			api:       serves("spec: {clusterIP: 172.30.0.1, " + unnamed + "}"),
			endpoints: serves("subsets: [{addresses: [{ip: 192.0.2.1}], " + unnamed + "}]"),
		},
		`Service kube-system/kube-dns: no usable cluster IP (it has "0.0.0.0"); ` +
			`Service default/kubernetes: missing the right to get services in namespace default; ` +
			`Endpoints default/kubernetes: no endpoint with a port 53`: {
			dns: serves("spec: {clusterIP: 0.0.0.0}"), api: denied(),
			endpoints: serves("subsets: [{" + named + "}, {addresses: [{ip: 192.0.2.1}]}]"),
		},
	} {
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
