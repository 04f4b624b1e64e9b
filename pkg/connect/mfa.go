package connect

import (
	"context"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
)

// WithMFAPrompt returns a context in which an AWS profile that has mfa_serial gets its code from ask.
// Use that context for the whole run. Without it, such a profile fails when it is first used.
//
// The device and the role are ARNs. ask is called once for each role, and again only when that
// role's session has run out. Its calls never overlap.
func WithMFAPrompt(ctx context.Context, ask func(device, role string) (code string, err error)) context.Context {
	return awsconfig.WithMFAPrompt(ctx, ask)
}
