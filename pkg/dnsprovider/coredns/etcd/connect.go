package etcd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// requestTimeout is longer than the 7 seconds after which etcd itself gives up on a request.
const requestTimeout = 10 * time.Second

// clientConfig reads the variables as etcdctl does.
func clientConfig(ctx context.Context, endpoints []string) (clientv3.Config, error) {
	secure := &clientv3.SecureConfig{Cacert: os.Getenv("ETCDCTL_CACERT"), Cert: os.Getenv("ETCDCTL_CERT"), Key: os.Getenv("ETCDCTL_KEY")}
	if (secure.Cert == "") != (secure.Key == "") {
		return clientv3.Config{}, errors.New("ETCDCTL_CERT and ETCDCTL_KEY go together; set both or neither")
	}
	var err error
	secure.InsecureTransport, err = switchVariable("ETCDCTL_INSECURE_TRANSPORT", true)
	if err != nil {
		return clientv3.Config{}, err
	}
	secure.InsecureSkipVerify, err = switchVariable("ETCDCTL_INSECURE_SKIP_TLS_VERIFY", false)
	if err != nil {
		return clientv3.Config{}, err
	}
	login := &clientv3.AuthConfig{Username: os.Getenv("ETCDCTL_USER"), Password: os.Getenv("ETCDCTL_PASSWORD")}
	if login.Password == "" {
		login.Username, login.Password, _ = strings.Cut(login.Username, ":")
	}
	if (login.Username == "") != (login.Password == "") {
		return clientv3.Config{}, errors.New("a login needs ETCDCTL_USER and ETCDCTL_PASSWORD, or ETCDCTL_USER as NAME:PASSWORD")
	}

	spec := &clientv3.ConfigSpec{Endpoints: endpoints, DialTimeout: requestTimeout, Secure: secure, Auth: login}
	config, err := clientv3.NewClientConfig(spec, zap.NewNop())
	if err != nil {
		return clientv3.Config{}, fmt.Errorf("reading ETCDCTL_CACERT, ETCDCTL_CERT and ETCDCTL_KEY: %w", err)
	}
	// The client has to outlive a cancellation, to read whether a write that was cut short landed.
	config.Context, config.Logger = context.WithoutCancel(ctx), zap.NewNop()
	config.DialOptions = []grpc.DialOption{grpc.WithChainUnaryInterceptor(failFast, noteSending)}
	return *config, nil
}

func switchVariable(name string, unset bool) (bool, error) {
	text := os.Getenv(name)
	if text == "" {
		return unset, nil
	}
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, fmt.Errorf("%s must be true or false", name)
	}
	return on, nil
}

// failFast makes a call that can reach no member say why. The client's default is to wait in silence.
func failFast(
	ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption,
) error {
	return invoke(ctx, method, request, reply, conn, append(opts, grpc.WaitForReady(false))...)
}

// sentKey is the context key of a *bool, which noteSending sets.
type sentKey struct{}

// noteSending notes that a transaction got as far as a member. Its error does not tell: a member
// that is down and one that went down before its reply are both "unavailable".
func noteSending(
	ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption,
) error {
	var member peer.Peer
	err := invoke(ctx, method, request, reply, conn, append(opts, grpc.Peer(&member))...)
	sent, asked := ctx.Value(sentKey{}).(*bool)
	if _, isTransaction := request.(*etcdserverpb.TxnRequest); asked && isTransaction && member.Addr != nil {
		*sent = true
	}
	return err
}

// isRefusal reports whether etcd answered, and answered no.
func isRefusal(err error) bool {
	code := status.Code(err)
	if known, ok := errors.AsType[rpctypes.EtcdError](err); ok {
		code = known.Code()
	}
	switch code {
	case codes.InvalidArgument, codes.PermissionDenied, codes.Unauthenticated, codes.ResourceExhausted, codes.OutOfRange:
		return true
	}
	return false
}

// explain adds the likely fix to the error of an action, such as "reading /skydns/com/example".
func (p *Provider) explain(err error, action string) error {
	var fix string
	switch {
	case errors.Is(err, rpctypes.ErrPermissionDenied):
		return &dnsprovider.DeniedError{
			Action: action, Detail: "the etcd user needs readwrite on the zone's key as a prefix, with no final slash",
		}
	case errors.Is(err, rpctypes.ErrAuthFailed), errors.Is(err, rpctypes.ErrUserEmpty):
		fix = "; set ETCDCTL_USER and ETCDCTL_PASSWORD to a login that etcd knows"
	case errors.Is(err, rpctypes.ErrTooManyOps):
		fix = "; set maxTxnOps in the provider's URL to the servers' --max-txn-ops"
	case status.Code(err) == codes.Unavailable:
		err = errors.New(status.Convert(err).Message())
		fix = "; check the addresses, and for TLS ETCDCTL_CACERT, ETCDCTL_CERT and ETCDCTL_KEY"
	case errors.Is(err, context.DeadlineExceeded):
		fix = "; check that most of its members are up and can be reached"
	}
	return fmt.Errorf("etcd at %s: %s: %w%s", p.endpoints, action, err, fix)
}
