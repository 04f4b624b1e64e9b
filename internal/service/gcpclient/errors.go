package gcpclient

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/api/googleapi"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Status returns the HTTP status of a refusal, or 0 if there was no reply.
func Status(err error) int {
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok {
		return refusal.Code
	}
	return 0
}

// HasReason reports whether a refusal gives one of these reasons. Google gives them in two places:
// the older "errors", in camel case, and the newer "details", in capitals.
func HasReason(err error, reasons ...string) bool {
	refusal, ok := errors.AsType[*googleapi.Error](err)
	if !ok {
		return false
	}
	var given []string
	for _, item := range refusal.Errors {
		given = append(given, item.Reason)
	}
	for _, detail := range refusal.Details {
		fields, _ := detail.(map[string]any)
		if reason, ok := fields["reason"].(string); ok {
			given = append(given, reason)
		}
	}
	return slices.ContainsFunc(given, func(reason string) bool { return slices.Contains(reasons, reason) })
}

// Throttled reports whether a call was turned away, and so had no effect.
func Throttled(err error) bool {
	return Status(err) == http.StatusTooManyRequests || HasReason(err, "rateLimitExceeded", "userRateLimitExceeded", "RATE_LIMIT_EXCEEDED")
}

// gotNoVerdict reports whether a call failed with no reply, or with the server's own failure.
func gotNoVerdict(err error) bool {
	_, isDenied := errors.AsType[*dnsprovider.DeniedError](err)
	_, isLoggedOut := errors.AsType[*loginError](err)
	if err == nil || isDenied || isLoggedOut {
		return false
	}
	return Status(err) == 0 || Status(err) >= http.StatusInternalServerError
}

// Transient is the retry rule for a call that is safe to repeat.
func Transient(err error) bool { return Throttled(err) || gotNoVerdict(err) }

// explain words the failure of the call that needs this permission.
func explain(permission string, attempts int, err error) error {
	if refused, ok := errors.AsType[*loginError](err); ok {
		return refused
	}
	detail, obstacle := detailOf(err), obstacleOf(permission, err)
	switch {
	case obstacle != "":
		return &callError{fmt.Sprintf("%s failed: %s (%s)", permission, obstacle, detail), err}
	case Status(err) == http.StatusForbidden:
		return &dnsprovider.DeniedError{Action: permission, Detail: detail}
	case attempts > 1:
		return &callError{fmt.Sprintf("%s failed %d times: %s", permission, attempts, detail), err}
	}
	return &callError{permission + " failed: " + detail, err}
}

// obstacleOf says what is in the way of a call that no permission would let through, or returns "".
// Google answers most of these with the 403 of a denial.
func obstacleOf(permission string, err error) string {
	api, _, _ := strings.Cut(permission, ".")
	api += ".googleapis.com"
	switch {
	case Throttled(err):
		return "the quota of requests a minute to " + api + " is still used up; run this again later, or raise the quota"
	case HasReason(err, "BILLING_DISABLED"):
		return "the project has no billing account"
	case HasReason(err, "accessNotConfigured", "SERVICE_DISABLED"):
		// The project is not always the zone's: a user's login can name another, for quota.
		return fmt.Sprintf(`the API is disabled; run "gcloud services enable %s" for the project that Google names`, api)
	case HasReason(err, "ACCESS_TOKEN_SCOPE_INSUFFICIENT"):
		return "the credentials lack the scope " + scope + "; on a VM, add it to the VM's access scopes"
	case HasReason(err, "USER_PROJECT_DENIED"):
		return `the credentials may not use their quota project; choose another with "gcloud auth application-default set-quota-project"`
	case HasReason(err, "quotaExceeded", "dailyLimitExceeded"):
		return "it would exceed one of the project's quotas"
	}
	return ""
}

// detailOf strips the layers that the client wraps around what went wrong.
func detailOf(err error) string {
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok {
		return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", refusal.Code, refusal.Message))
	}
	if broken, ok := errors.AsType[*url.Error](err); ok {
		return broken.Err.Error()
	}
	return err.Error()
}

type callError struct {
	message string
	cause   error
}

func (e *callError) Error() string { return e.message }
func (e *callError) Unwrap() error { return e.cause }
