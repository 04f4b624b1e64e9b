package kubeclient

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Right is what RBAC must allow for a request.
type Right struct {
	Verb string
	// Resource is as kubectl spells it: pods/log, deployments.apps.
	Resource  string
	Namespace string
}

func (r Right) String() string {
	if r.Namespace == "" {
		return r.Verb + " " + r.Resource
	}
	return r.Verb + " " + r.Resource + " in namespace " + r.Namespace
}

// forwarded reports whether the API server passes the request on to a node.
func (r Right) forwarded() bool { return strings.Contains(r.Resource, "/") }

// Error is a failed request. apimachinery's IsNotFound, IsConflict and the like see through it.
type Error struct {
	Right Right
	// Code is the HTTP status, or 0 if there was no usable reply.
	Code int
	// Denied says that the user lacks Right. Admission and the kubelet also answer 403.
	Denied bool
	// Unreachable says that no reply came, so that any other request would fail too.
	Unreachable bool
	message     string
	cause       error
}

func (e *Error) Error() string { return e.message }

func (e *Error) Unwrap() error { return e.cause }

// Code returns the HTTP status with which a request failed, or 0.
func Code(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code
	}
	return 0
}

// Unreachable reports whether a request failed because the API server gave no reply.
func Unreachable(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Unreachable
}

func (c call) failure(ctx context.Context, err error) *Error {
	failure := &Error{Right: c.right, cause: err}
	status, replied := errors.AsType[*apierrors.StatusError](err)
	transport, attempted := errors.AsType[*url.Error](err)
	switch {
	case replied && c.isStrayNotFound(status):
		// The cause is dropped, so that nobody takes the object for absent.
		failure.cause = nil
		failure.message = fmt.Sprintf("%s: %s answers 404, but not as an API server does; a proxy may be in the way",
			c.right, c.client.host)
	case replied:
		failure.Code = int(status.ErrStatus.Code)
		failure.message = fmt.Sprintf("%s: %.600s", c.right, strings.TrimSpace(status.Error()))
		failure.Denied = failure.Code == http.StatusForbidden && c.fromAuthorizer(status)
		if failure.Code == http.StatusUnauthorized && !c.relayed(status) {
			failure.message = fmt.Sprintf("the API server %s does not accept the credentials; "+
				"log in again, or check the kubeconfig's user", c.client.host)
		}
	case ctx.Err() != nil:
		failure.cause = context.Cause(ctx)
		failure.message = fmt.Sprintf("%s at %s: %v", c.right, c.client.host, failure.cause)
	case attempted && c.right.forwarded():
		failure.message = fmt.Sprintf("%s: %s", c.right, c.client.whyUnreachable(transport))
	case attempted:
		failure.Unreachable = true
		failure.message = fmt.Sprintf("cannot reach the API server %s: %s", c.client.host, c.client.whyUnreachable(transport))
	default:
		failure.message = fmt.Sprintf("%s: %v", c.right, err)
	}
	return failure
}

// isStrayNotFound reports whether a 404 lacks the Status that an API server gives for an object of the core group.
// For another group, a server that is too old to have it answers in plain text.
func (c call) isStrayNotFound(status *apierrors.StatusError) bool {
	isCoreObject := !strings.Contains(c.right.Resource, ".") && !c.right.forwarded()
	return isCoreObject && status.ErrStatus.Code == http.StatusNotFound && apierrors.IsUnexpectedServerError(status)
}

// relayed reports whether a reply is a kubelet's, which is plain text and not a Status.
func (c call) relayed(status *apierrors.StatusError) bool {
	return c.right.forwarded() && apierrors.IsUnexpectedServerError(status)
}

func (c call) fromAuthorizer(status *apierrors.StatusError) bool {
	// The authorizer runs before the body is read, so unlike admission it can't name a new object.
	if c.right.Verb == "create" {
		details := status.ErrStatus.Details
		return details != nil && details.Name == ""
	}
	return !c.relayed(status)
}

func (c *Client) whyUnreachable(err *url.Error) string {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return err.Err.Error() + "; check the kubeconfig's server and certificate-authority"
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Sprintf("no reply within %v", c.timeout)
	}
	// A missing credential plugin comes with paragraphs of general advice.
	cause, _, _ := strings.Cut(err.Err.Error(), "\n")
	return cause
}

// redacted hides a password in a server's URL.
func redacted(host string) string {
	if parsed, err := url.Parse(host); err == nil && parsed.User != nil {
		return parsed.Redacted()
	}
	return host
}
