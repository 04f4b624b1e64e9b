package etcd

import (
	"context"
	"errors"
	"net"
	"testing"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// failingMember fails each transaction in the way that a test asks for.
type failingMember struct {
	etcdserverpb.UnimplementedKVServer
	fail func(context.Context) error
}

func (m *failingMember) Txn(ctx context.Context, _ *etcdserverpb.TxnRequest) (*etcdserverpb.TxnResponse, error) {
	return nil, m.fail(ctx)
}

func TestACommitIsUncertainOnlyIfAMemberGotIt(t *testing.T) {
	testenv.Setenv(t, testenv.Closed)
	for name, c := range map[string]struct {
		down, cancelBefore, cancelDuring bool
		reply                            error
		uncertain                        bool
	}{
		"the member is down":   {down: true},
		"cancelled beforehand": {cancelBefore: true},
		"refused":              {reply: rpctypes.ErrGRPCPermissionDenied},
		"cancelled on its way": {cancelDuring: true, uncertain: true},
		"the leader was lost":  {reply: rpctypes.ErrGRPCTimeoutDueToLeaderFail, uncertain: true},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			endpoint := "127.0.0.1:1"
			if !c.down {
				endpoint = startMember(t, func(request context.Context) error {
					if c.cancelDuring {
						cancel()
						<-request.Done()
					}
					return c.reply
				})
			}
			provider, err := New(ctx, Options{Endpoints: []string{endpoint}})
			if err != nil {
				t.Fatal(err)
			}
			defer provider.Close()
			if c.cancelBefore {
				cancel()
			}
			_, err = provider.commit(ctx, &batch{zone: "example.com", edits: map[string]*value{"/skydns/com/example/a": nil}})
			if err == nil || errors.Is(err, dnsprovider.ErrUncertain) != c.uncertain {
				t.Errorf("got %v; want a failure that is uncertain: %v", err, c.uncertain)
			}
		})
	}
}

func startMember(t *testing.T, fail func(context.Context) error) (endpoint string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	etcdserverpb.RegisterKVServer(server, &failingMember{fail: fail})
	go func() { _ = server.Serve(listener) }() // It ends with Stop.
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}
