package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"testing"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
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
				endpoint = startMember(t, &failingMember{fail: func(request context.Context) error {
					if c.cancelDuring {
						cancel()
						<-request.Done()
					}
					return c.reply
				}})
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

// emptyMember has no keys, and counts the reads of the range below example.com.
type emptyMember struct {
	etcdserverpb.UnimplementedKVServer
	readsOfTop atomic.Int32
}

func (m *emptyMember) Txn(_ context.Context, request *etcdserverpb.TxnRequest) (*etcdserverpb.TxnResponse, error) {
	reply := &etcdserverpb.TxnResponse{Header: &etcdserverpb.ResponseHeader{Revision: 1}, Succeeded: true}
	for _, op := range request.Success {
		if string(op.GetRequestRange().GetKey()) == "/skydns/com/example/" {
			m.readsOfTop.Add(1)
		}
		nothing := &etcdserverpb.ResponseOp_ResponseRange{ResponseRange: &etcdserverpb.RangeResponse{}}
		reply.Responses = append(reply.Responses, &etcdserverpb.ResponseOp{Response: nothing})
	}
	return reply, nil
}

func TestOnlyTheReviewsOfAPlanShareTheTopOfTheZone(t *testing.T) {
	testenv.Setenv(t, testenv.Closed)
	member := &emptyMember{}
	provider, err := New(t.Context(), Options{Endpoints: []string{startMember(t, member)}})
	if err != nil {
		t.Fatal(err)
	}
	defer provider.Close()
	planning, zone := snapshot.New(t.Context(), 5), dnsprovider.Zone{ID: "example.com", Name: "example.com"}
	api := dnsprovider.RecordSet{Name: "api.c.example.com", Type: "A", TTL: 60, Values: []string{"192.0.2.1"}}
	changes := []dnsprovider.Change{{New: &api}}
	for range 5 {
		if _, err := provider.Review(planning, zone, changes); err != nil || member.readsOfTop.Load() != 1 {
			t.Fatalf("reviews have read it %d times: %v", member.readsOfTop.Load(), err)
		}
	}
	if _, err := provider.Apply(planning, zone, changes); err != nil || member.readsOfTop.Load() != 2 {
		t.Errorf("with a write it has been read %d times: %v", member.readsOfTop.Load(), err)
	}
}

// busyMember has one address at every name. Its revision rises with each request, and is the address's last byte.
type busyMember struct {
	etcdserverpb.UnimplementedKVServer
	revision atomic.Int64
}

func (m *busyMember) Txn(_ context.Context, request *etcdserverpb.TxnRequest) (*etcdserverpb.TxnResponse, error) {
	if len(request.Success) > defaultMaxTxnOps {
		return nil, rpctypes.ErrGRPCTooManyOps
	}
	latest := m.revision.Add(1)
	reply := &etcdserverpb.TxnResponse{Header: &etcdserverpb.ResponseHeader{Revision: latest}, Succeeded: true}
	for _, op := range request.Success {
		read, found := op.GetRequestRange(), &etcdserverpb.RangeResponse{}
		if len(read.RangeEnd) == 0 {
			value := fmt.Appendf(nil, `{"host":"192.0.2.%d"}`, cmp.Or(read.Revision, latest))
			found.Kvs = []*mvccpb.KeyValue{{Key: read.Key, Value: value}}
		}
		response := &etcdserverpb.ResponseOp_ResponseRange{ResponseRange: found}
		reply.Responses = append(reply.Responses, &etcdserverpb.ResponseOp{Response: response})
	}
	return reply, nil
}

func TestGetReadsManyNamesAtOneRevision(t *testing.T) {
	testenv.Setenv(t, testenv.Closed)
	provider, err := New(t.Context(), Options{Endpoints: []string{startMember(t, &busyMember{})}})
	if err != nil {
		t.Fatal(err)
	}
	defer provider.Close()
	// The apex falls among the names of a full request, and needs a further name read.
	names := []string{"example.com"}
	for i := range 100 {
		names = append(names, fmt.Sprintf("a%d.example.com", i), fmt.Sprintf("z%d.example.com", i))
	}

	sets, err := provider.Get(t.Context(), dnsprovider.Zone{ID: "example.com", Name: "example.com"}, names)
	if err != nil || len(sets) != len(names) {
		t.Fatalf("got %d sets for %d names: %v", len(sets), len(names), err)
	}
	for _, set := range sets {
		if !slices.Equal(set.Values, []string{"192.0.2.1"}) || set.ReadOnly != "" {
			t.Errorf("got %+v; want the address of the first revision", set)
		}
	}
}

func startMember(t *testing.T, member etcdserverpb.KVServer) (endpoint string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	etcdserverpb.RegisterKVServer(server, member)
	go func() { _ = server.Serve(listener) }() // It ends with Stop.
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}
