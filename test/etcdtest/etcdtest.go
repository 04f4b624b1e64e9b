// Package etcdtest runs real etcd members inside a test, on loopback.
package etcdtest

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"

	"github.com/dnsctl/dnsctl/test/harness"
)

// Member is one running server.
type Member struct {
	*embed.Etcd
	// Endpoint is HOST:PORT.
	Endpoint string
	// Stop is safe to repeat.
	Stop func()
}

// Start runs a cluster until the test ends. Each of adjust may change each member's configuration.
func Start(t *testing.T, size int, adjust ...func(*embed.Config)) []Member {
	t.Helper()
	address := func() []url.URL {
		return []url.URL{{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", harness.FreePort(t))}}
	}
	var configs []*embed.Config
	var peers []string
	for i := range size {
		config := embed.NewConfig()
		config.Name, config.Dir, config.UnsafeNoFsync = fmt.Sprint("m", i), t.TempDir(), true
		config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
		config.ListenClientUrls, config.ListenPeerUrls = address(), address()
		config.AdvertiseClientUrls, config.AdvertisePeerUrls = config.ListenClientUrls, config.ListenPeerUrls
		config.EnableGRPCGateway = false
		for _, change := range adjust {
			change(config)
		}
		configs, peers = append(configs, config), append(peers, config.Name+"="+config.ListenPeerUrls[0].String())
	}
	var members []Member
	for _, config := range configs {
		config.InitialCluster = strings.Join(peers, ",")
		server, err := embed.StartEtcd(config)
		if err != nil {
			t.Fatal(err)
		}
		member := Member{server, config.ListenClientUrls[0].Host, sync.OnceFunc(server.Close)}
		t.Cleanup(member.Stop)
		members = append(members, member)
	}
	for _, member := range members {
		select {
		case <-member.Server.ReadyNotify():
		case <-time.After(time.Minute):
			t.Fatal("etcd elected no leader")
		}
	}
	return members
}
