package kubeclient

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/dnsctl/dnsctl/internal/util/loglevel"
)

// Client talks to one API server. Its requests fail with an *Error.
type Client struct {
	rest    *rest.RESTClient
	host    string
	timeout time.Duration
}

// New sends no request.
func New(config *rest.Config) (*Client, error) {
	// Objects are decoded as plain JSON. The scheme is only for the Status of a failure.
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	config = rest.CopyConfig(config)
	config.ContentConfig = rest.ContentConfig{
		ContentType:          runtime.ContentTypeJSON,
		GroupVersion:         &corev1.SchemeGroupVersion,
		NegotiatedSerializer: serializer.NewCodecFactory(scheme).WithoutConversion(),
	}
	config.Timeout = cmp.Or(config.Timeout, requestTimeout)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return loggedRequests{next} })
	client, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("the settings for the API server %s: %w", redacted(config.Host), err)
	}
	return &Client{client, redacted(config.Host), config.Timeout}, nil
}

type loggedRequests struct{ next http.RoundTripper }

func (l loggedRequests) RoundTrip(request *http.Request) (*http.Response, error) {
	slog.Log(request.Context(), loglevel.Request, fmt.Sprintf("kubernetes: %s %s", request.Method, request.URL.Redacted()))
	return l.next.RoundTrip(request)
}

// Server returns the API server's URL in one spelling: with its port, and with no user or final slash.
func (c *Client) Server() string {
	base := c.rest.Get().AbsPath().URL()
	port := cmp.Or(base.Port(), map[string]string{"http": "80", "https": "443"}[base.Scheme])
	host := net.JoinHostPort(strings.ToLower(base.Hostname()), port)
	return base.Scheme + "://" + host + strings.TrimSuffix(base.Path, "/")
}

// Objects are those of one resource in one namespace.
type Objects[T any] struct {
	client                     *Client
	group, resource, namespace string
}

// Core returns a resource of core/v1, such as Core[corev1.Pod](c, "pods", "default"). The
// namespace is "" for a resource that has none.
func Core[T any](c *Client, resource, namespace string) Objects[T] {
	return Objects[T]{c, corev1.GroupName, resource, namespace}
}

// Apps returns a resource of apps/v1.
func Apps[T any](c *Client, resource, namespace string) Objects[T] {
	return Objects[T]{c, appsv1.GroupName, resource, namespace}
}

// Get returns one object.
func (o Objects[T]) Get(ctx context.Context, name string) (*T, error) {
	return decoded[T](ctx, o.call("get", http.MethodGet, name))
}

// Page is a part of a list.
type Page[T any] struct {
	metav1.ListMeta `json:"metadata"`
	Items           []T `json:"items"`
}

// List returns every object that matches a label selector, which may be "".
func (o Objects[T]) List(ctx context.Context, selector string) ([]T, error) {
	var items []T
	for next := ""; ; {
		page, err := o.ListPage(ctx, selector, 500, next)
		if err != nil {
			return nil, err
		}
		items = append(items, page.Items...)
		next = page.Continue
		if next == "" {
			return items, nil
		}
	}
}

// ListPage returns up to limit objects, starting at the Continue of an earlier page or at "".
func (o Objects[T]) ListPage(ctx context.Context, selector string, limit int, next string) (*Page[T], error) {
	c := o.call("list", http.MethodGet, "")
	c.params(map[string]string{"labelSelector": selector, "limit": fmt.Sprint(limit), "continue": next})
	return decoded[Page[T]](ctx, c)
}

// Create returns the object as it was stored.
func (o Objects[T]) Create(ctx context.Context, object *T) (*T, error) {
	return sent[T](ctx, o.call("create", http.MethodPost, ""), runtime.ContentTypeJSON, object)
}

// TryCreate has the API server judge a Create, and store nothing.
func (o Objects[T]) TryCreate(ctx context.Context, object *T) error {
	c := o.call("create", http.MethodPost, "")
	c.request.Param("dryRun", metav1.DryRunAll)
	_, err := sent[T](ctx, c, runtime.ContentTypeJSON, object)
	return err
}

// Patch sends patch as JSON. A metadata.resourceVersion in it makes it conditional.
func (o Objects[T]) Patch(ctx context.Context, name string, kind types.PatchType, patch any) (*T, error) {
	return sent[T](ctx, o.call("patch", http.MethodPatch, name), string(kind), patch)
}

// Delete removes an object.
func (o Objects[T]) Delete(ctx context.Context, name string, options metav1.DeleteOptions) error {
	_, err := sent[struct{}](ctx, o.call("delete", http.MethodDelete, name), runtime.ContentTypeJSON, options)
	return err
}

// Read returns the bytes at a subresource, or at a path below it: a pod's "log", a node's "proxy".
func (o Objects[T]) Read(ctx context.Context, name, subresource, path string, params map[string]string) ([]byte, error) {
	c := o.call("get", http.MethodGet, name)
	c.right.Resource += "/" + subresource
	c.request.SubResource(subresource).Suffix(path)
	c.params(params)
	return c.do(ctx)
}

// call is a request and the right that it needs.
type call struct {
	client  *Client
	request *rest.Request
	right   Right
}

func (o Objects[T]) call(verb, method, name string) call {
	right, prefix := Right{verb, o.resource, o.namespace}, "/api/v1"
	if o.group != "" {
		right.Resource, prefix = o.resource+"."+o.group, "/apis/"+o.group+"/v1"
	}
	request := o.client.rest.Verb(method).AbsPath(prefix).NamespaceIfScoped(o.namespace, o.namespace != "").Resource(o.resource)
	if verb != "list" && verb != "create" {
		request.Name(name)
	}
	return call{o.client, request, right}
}

func (c call) params(params map[string]string) {
	for name, value := range params {
		if value != "" {
			c.request.Param(name, value)
		}
	}
}

func (c call) do(ctx context.Context) ([]byte, error) {
	// No context interrupts a kubeconfig's credential plugin, so the request runs on its own. The
	// plugin may be waiting for a person to log in, so only the caller's deadline applies to it.
	// That deadline is kept here: client-go's rate limiter would report it early, as its own fault.
	if ctx.Err() != nil {
		return nil, c.failure(ctx, ctx.Err())
	}
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	done := make(chan rest.Result, 1)
	go func() { done <- c.request.Do(detached) }()
	select {
	case result := <-done:
		body, err := result.Raw()
		if err != nil {
			return nil, c.failure(ctx, result.Error())
		}
		return body, nil
	case <-ctx.Done():
		return nil, c.failure(ctx, ctx.Err())
	}
}

func sent[T any](ctx context.Context, c call, contentType string, body any) (*T, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	c.request.SetHeader("Content-Type", contentType).Body(encoded)
	return decoded[T](ctx, c)
}

func decoded[T any](ctx context.Context, c call) (*T, error) {
	body, err := c.do(ctx)
	if err != nil {
		return nil, err
	}
	object := new(T)
	if err := json.Unmarshal(body, object); err != nil {
		message := fmt.Sprintf("%s: the reply from %s is malformed: %v", c.right, c.client.host, err)
		return nil, &Error{Right: c.right, cause: err, message: message}
	}
	return object, nil
}
