package clusterdomain

import (
	"cmp"
	"context"
	"net"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
)

// Cluster makes the sources that ask one API server. It is safe for concurrent use.
type Cluster struct {
	client       *kubeclient.Client
	dnsNamespace string
	dial         func(ctx context.Context, network, address string) (net.Conn, error)
}

// New sends no request. dnsNamespace is where the cluster's DNS runs; "" means kube-system.
func New(config *rest.Config, dnsNamespace string) (*Cluster, error) {
	client, err := kubeclient.New(config)
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{Timeout: dialTimeout}
	return &Cluster{client, cmp.Or(dnsNamespace, metav1.NamespaceSystem), dialer.DialContext}, nil
}
