package awsconfig

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

var errNobodyToAsk = errors.New("there is no terminal to ask on; run this on one, or get a session first with " +
	`'eval "$(aws configure export-credentials --profile NAME --format env)"' and then name no profile`)

// credentialsError has no Unwrap, so that its cause is not retried or explained as the call's own.
type credentialsError struct {
	label string
	cause error
}

func (e *credentialsError) Error() string {
	if inner, ok := errors.AsType[*credentialsError](e.cause); ok {
		return inner.Error()
	}
	return e.label + ": " + cause(e.cause)
}

// RetryableError tells the SDK not to search for credentials again on each attempt.
func (*credentialsError) RetryableError() bool { return false }

// Explain words the failure of the call that needs this IAM action.
func Explain(action string, err error) error {
	if failure, ok := errors.AsType[*credentialsError](err); ok {
		return failure
	}
	switch Code(err) {
	case "AccessDenied", "AccessDeniedException", "UnauthorizedOperation":
		return &dnsprovider.DeniedError{Action: action, Detail: cause(err)}
	}
	if exhausted, ok := errors.AsType[*retry.MaxAttemptsError](err); ok {
		return fmt.Errorf("%s failed %d times: %s", action, exhausted.Attempt, cause(err))
	}
	return fmt.Errorf("%s failed: %s", action, cause(err))
}

// Code returns the service's error code, or "" if the service gave none.
func Code(err error) string {
	if apiErr, ok := errors.AsType[smithy.APIError](err); ok {
		return apiErr.ErrorCode()
	}
	return ""
}

// cause strips the layers that the SDK wraps around what went wrong.
func cause(err error) string {
	if apiErr, ok := errors.AsType[smithy.APIError](err); ok {
		// This error quotes the signed request, session token included.
		if apiErr.ErrorCode() == "SignatureDoesNotMatch" {
			return "SignatureDoesNotMatch: check the secret key and this machine's clock"
		}
		return apiErr.ErrorCode() + ": " + apiErr.ErrorMessage()
	}
	if cancelled, ok := errors.AsType[*smithy.CanceledError](err); ok {
		return "no answer yet (" + cancelled.Err.Error() + ")"
	}
	if cancelled, ok := errors.AsType[*aws.RequestCanceledError](err); ok {
		return "stopped between tries (" + cancelled.Err.Error() + "); -v 1 shows why they failed"
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err.Error()
	}
	return err.Error()
}
