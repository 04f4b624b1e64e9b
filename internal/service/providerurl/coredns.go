package providerurl

import (
	"errors"
	"net"
	"strconv"
	"strings"
)

// Etcd is what a coredns+etcd URL says. What it leaves out is zero.
type Etcd struct {
	Endpoints []string
	Prefix    string
	MaxTxnOps int
}

func parseEtcd(u URL) (Etcd, error) {
	if strings.Contains(u.Place, "@") {
		return Etcd{}, errors.New("a login goes in ETCDCTL_USER and ETCDCTL_PASSWORD, not in the URL")
	}
	if strings.Contains(u.Place, "://") {
		return Etcd{}, errors.New("an endpoint has no scheme; ETCDCTL_CACERT or ETCDCTL_INSECURE_TRANSPORT=false turns TLS on")
	}
	hosts, prefix, _ := strings.Cut(u.Place, "/")
	etcd := Etcd{Prefix: prefix}
	for endpoint := range strings.SplitSeq(hosts, ",") {
		endpoint = strings.TrimSpace(endpoint)
		host, text, _ := net.SplitHostPort(endpoint)
		if port, err := strconv.ParseUint(text, 10, 16); err != nil || port == 0 || host == "" {
			return Etcd{}, errors.New("an endpoint is not HOST:PORT, such as etcd-1:2379 or [2001:db8::1]:2379")
		}
		etcd.Endpoints = append(etcd.Endpoints, endpoint)
	}
	if text := u.Options["maxTxnOps"]; text != "" {
		limit, err := strconv.ParseUint(text, 10, 31)
		if err != nil || limit == 0 {
			return Etcd{}, errors.New("maxTxnOps is not a number above 0")
		}
		etcd.MaxTxnOps = int(limit)
	}
	return etcd, nil
}

func parseConfigMap(place string) (namespace, name string, err error) {
	namespace, name, _ = strings.Cut(strings.TrimSuffix(place, "/"), "/")
	if namespace == "" || name == "" || strings.ContainsAny(namespace+name, "/@:") {
		return "", "", errors.New("the Corefile's ConfigMap is not given as NAMESPACE/CONFIGMAP, such as kube-system/coredns")
	}
	return namespace, name, nil
}
