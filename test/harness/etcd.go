package harness

import (
	"fmt"
	"net/http"
)

// StartEtcd runs the etcd on the PATH with its files in dir, and returns its HOST:PORT.
func StartEtcd(t T, dir string) string {
	t.Helper()
	addr := fmt.Sprint("127.0.0.1:", FreePort(t))
	clients, peer := "http://"+addr, fmt.Sprint("http://127.0.0.1:", FreePort(t))
	Start(t, dir, func() error {
		_, err := send(http.DefaultClient, http.MethodGet, clients+"/health", "", nil)
		return err
	}, "etcd", "--data-dir=etcd", "--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	return addr
}
