package test

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/test/etcdtest"
	"github.com/dnsctl/dnsctl/test/harness"
)

// txnHook stands between a member and each transaction that comes to it over the network.
type txnHook func(member string, txn *pb.TxnRequest, serve func() (any, error)) (any, error)

func (hook txnHook) install(config *embed.Config) {
	config.GRPCAdditionalServerOptions = append(config.GRPCAdditionalServerOptions, grpc.ChainUnaryInterceptor(
		func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			serve := func() (any, error) { return handle(ctx, request) }
			if txn, ok := request.(*pb.TxnRequest); ok {
				return hook(config.Name, txn, serve)
			}
			return serve()
		}))
}

func TestEtcdLosesAMemberDuringApply(t *testing.T) {
	t.Parallel()
	for _, committed := range []bool{false, true} {
		t.Run(fmt.Sprint("after the commit: ", committed), func(t *testing.T) {
			t.Parallel()
			var armed atomic.Bool
			var s *skydns
			var members []etcdtest.Member
			var atLoss map[string]string
			lost := make(chan etcdtest.Member, 1)
			members = etcdtest.Start(t, 3, txnHook(func(name string, txn *pb.TxnRequest, serve func() (any, error)) (any, error) {
				if len(txn.Compare) == 0 || !armed.CompareAndSwap(true, false) {
					return serve()
				}
				if committed {
					if _, err := serve(); err != nil {
						return nil, err
					}
				}
				atLoss = s.keys()
				victim := members[name[1]-'0']
				victim.Server.HardStop()
				lost <- victim
				go victim.Stop()
				return nil, status.Error(codes.Unavailable, "the member is gone")
			}).install)

			// The first member is not in the URL, so that it stays for CoreDNS and for the checks.
			s = startSkyDNS(t, members[0])
			s.cli.Env[0] = strings.Replace(s.cli.Env[0], members[0].Endpoint, members[1].Endpoint+","+members[2].Endpoint, 1)
			s.run(0, "api: {target: [192.0.2.1, 192.0.2.2]}", "apply", "--yes")
			before := s.keys()

			armed.Store(true)
			const spec = "api: {target: [192.0.2.3, '2001:db8::3']}"
			s.run(0, spec, "apply", "--yes")
			(<-lost).Stop()
			if committed {
				s.holds(atLoss)
			} else if fmt.Sprint(atLoss) != fmt.Sprint(before) {
				t.Errorf("with the write lost, etcd held %v, want %v", atLoss, before)
			}
			for _, name := range []string{etcdAPI, "api.internal." + etcdCluster} {
				s.answers(name, "A", "60 192.0.2.3")
				s.answers(name, "AAAA", "60 2001:db8::3")
			}
			mentions(t, s.run(0, spec, "apply", "--yes"), "Nothing to do.")
		})
	}
}

func TestEtcdGuardsTheKeysThatItRead(t *testing.T) {
	t.Parallel()
	var meanwhile atomic.Pointer[func()]
	member := etcdtest.Start(t, 1, txnHook(func(_ string, txn *pb.TxnRequest, serve func() (any, error)) (any, error) {
		if len(txn.Compare) > 0 {
			if act := meanwhile.Swap(nil); act != nil {
				(*act)()
			}
		}
		return serve()
	}).install)[0]
	const second = "/c1/api/-dnsctl-a-0002"
	for name, c := range map[string]struct{ key, value, want string }{
		"a changed value":     {second, `{"host":"192.0.2.9"}`, dnsprovider.ErrConflict.Error()},
		"a removed value":     {second, "", dnsprovider.ErrConflict.Error()},
		"an added value":      {"/c1/api/x1", `{"host":"192.0.2.9","targetstrip":1}`, dnsprovider.ErrConflict.Error()},
		"a CNAME at the name": {"/c1/api", `{"host":"lb.example.net"}`, dnsprovider.ErrConflict.Error()},
		"an unreadable key":   {"/c1/api/x/y", "{", "does not hold the etcd plugin's JSON"},
	} {
		t.Run(name, func(t *testing.T) {
			s := startSkyDNS(t, member)
			s.run(0, "api: {target: [192.0.2.1, 192.0.2.2]}", "apply", "--yes")
			var want map[string]string
			meanwhile.Store(new(func() {
				if c.value != "" {
					s.put(map[string]string{c.key: c.value})
				} else if _, err := s.client.Delete(t.Context(), s.root+c.key); err != nil {
					t.Error(err)
				}
				want = s.keys()
			}))
			_, err := s.provider.Apply(t.Context(), s.zone, []dnsprovider.Change{{
				Old: &dnsprovider.RecordSet{Name: etcdAPI, Type: "A", TTL: 60, Values: []string{"192.0.2.1", "192.0.2.2"}},
				New: &dnsprovider.RecordSet{Name: etcdAPI, Type: "A", TTL: 60, Values: []string{"192.0.2.3"}},
			}})
			mentions(t, fmt.Sprint(err), c.want)
			s.holds(want)
		})
	}
}

func TestEtcdClustersComeAndGoAtOnce(t *testing.T) {
	t.Parallel()
	s := startSkyDNS(t, etcdtest.Start(t, 1)[0])
	each := func(command string) {
		var runs sync.WaitGroup
		for i := range 6 {
			runs.Go(func() {
				result := s.cli.Run(command, fmt.Sprintf("c%d.k8s.%s", i, etcdZone), "--yes", "--dns-zone", etcdZone)
				if result.Code != 0 {
					t.Errorf("%s: %+v", command, result)
				}
			})
		}
		runs.Wait()
	}
	each("precreate")
	s.answers("api.c5.k8s."+etcdZone, "A", "10 203.0.113.123")
	s.answers("k8s."+etcdZone, "A")
	each("delete")
	s.holds(nil)
}

func TestEtcdReadsDoNotGrowWithTheStore(t *testing.T) {
	t.Parallel()
	var requests, keys atomic.Int64
	member := etcdtest.Start(t, 1, txnHook(func(_ string, _ *pb.TxnRequest, serve func() (any, error)) (any, error) {
		reply, err := serve()
		if txn, ok := reply.(*pb.TxnResponse); ok {
			requests.Add(1)
			for _, part := range txn.GetResponses() {
				keys.Add(int64(len(part.GetResponseRange().GetKvs())))
			}
		}
		return reply, err
	}).install)[0]
	s := startSkyDNS(t, member)
	var costs []string
	stored := 0
	for _, size := range []int{1000, 10000} {
		for stored < size {
			var puts []clientv3.Op
			for range 100 {
				key := fmt.Sprintf("%s/k8s/other%d/api/x1", s.root, stored)
				puts = append(puts, clientv3.OpPut(key, `{"host":"192.0.2.9"}`))
				stored++
			}
			if _, err := s.client.Txn(t.Context()).Then(puts...).Commit(); err != nil {
				t.Fatal(err)
			}
		}
		requests.Store(0)
		keys.Store(0)
		s.cli.Exits(0, "apply", "--yes", "z1.k8s."+etcdZone, "--dns-zone", etcdZone, "--api-target=192.0.2.1")
		costs = append(costs, fmt.Sprintf("%d requests, %d keys", requests.Load(), keys.Load()))
		s.cli.Exits(0, "delete", "--yes", "z1.k8s."+etcdZone, "--dns-zone", etcdZone)
		if left := len(s.keys()); left != size {
			t.Errorf("%d keys are left of %d", left, size)
		}
	}
	t.Log(costs)
	if costs[0] != costs[1] {
		t.Errorf("apply took %s in the small store and %s in the large one", costs[0], costs[1])
	}
}

func TestEtcdTLSAndLogin(t *testing.T) {
	t.Parallel()
	certs, err := transport.SelfCert(zap.NewNop(), t.TempDir(), []string{"127.0.0.1:0"}, 1, x509.ExtKeyUsageClientAuth)
	if err != nil {
		t.Fatal(err)
	}
	certs.TrustedCAFile, certs.ClientCertAuth = certs.CertFile, true
	member := etcdtest.Start(t, 1, func(config *embed.Config) {
		config.ListenClientUrls[0].Scheme, config.ClientTLSInfo, config.BcryptCost = "https", certs, 4
	})[0]
	admin, ctx := v3client.New(member.Server), t.Context()
	const zoneKey = "/skydns/com/example/dev"
	if err := errors.Join(
		failure(admin.UserAdd(ctx, "root", "unused")), failure(admin.UserGrantRole(ctx, "root", "root")),
		failure(admin.UserAdd(ctx, "ci", "s3cret:x")), failure(admin.RoleAdd(ctx, "dnsctl")),
		failure(admin.UserGrantRole(ctx, "ci", "dnsctl")),
		failure(admin.RoleGrantPermission(ctx, "dnsctl", zoneKey,
			clientv3.GetPrefixRangeEnd(zoneKey), clientv3.PermissionType(clientv3.PermReadWrite))),
		failure(admin.AuthEnable(ctx)),
	); err != nil {
		t.Fatal(err)
	}

	ca, cert, key := "ETCDCTL_CACERT="+certs.CertFile, "ETCDCTL_CERT="+certs.CertFile, "ETCDCTL_KEY="+certs.KeyFile
	for name, c := range map[string]struct {
		env        []string
		zone, want string
	}{
		"user and password": {[]string{ca, cert, key, "ETCDCTL_USER=ci", "ETCDCTL_PASSWORD=s3cret:x"}, etcdZone, ""},
		"user:password":     {[]string{ca, cert, key, "ETCDCTL_USER=ci:s3cret:x"}, etcdZone, ""},
		"a wrong password":  {[]string{ca, cert, key, "ETCDCTL_USER=ci:s3cret"}, etcdZone, "set ETCDCTL_USER and ETCDCTL_PASSWORD"},
		"no password":       {[]string{ca, cert, key, "ETCDCTL_USER=ci"}, etcdZone, "a login needs"},
		"another zone": {
			[]string{ca, cert, key, "ETCDCTL_USER=ci:s3cret:x"}, "prod.example.com",
			"reading /skydns/com/example/prod/c1 was denied",
		},
		"an unknown CA":  {[]string{cert, key, "ETCDCTL_USER=ci:s3cret:x"}, etcdZone, "certificate signed by unknown authority"},
		"no TLS":         {nil, etcdZone, "for TLS ETCDCTL_CACERT"},
		"a missing file": {[]string{"ETCDCTL_CACERT=" + filepath.Join(t.TempDir(), "ca.pem")}, etcdZone, "ca.pem: no such file"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cli := harness.CLI{T: t, Dir: t.TempDir(), Env: c.env}
			result := cli.Run("precreate", "c1."+c.zone, "--dns-zone", c.zone, "--provider=coredns+etcd://"+member.Endpoint, "-v=9")
			if (result.Code == 0) != (c.want == "") || strings.Contains(result.Stderr, "s3cret") {
				t.Errorf("%+v", result)
			}
			mentions(t, result.Stderr, c.want)
		})
	}
}

func failure[T any](_ T, err error) error { return err }
