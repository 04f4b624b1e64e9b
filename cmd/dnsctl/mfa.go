package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/dnsctl/dnsctl/pkg/connect"
)

var mfaCode = regexp.MustCompile(`^\d{6}$`)

// withMFAPrompt lets an AWS profile ask for its MFA code, if there is a terminal to ask on.
func (c console) withMFAPrompt(ctx context.Context) context.Context {
	if !isTerminal(c.in) {
		return ctx
	}
	return connect.WithMFAPrompt(ctx, func(device, role string) (string, error) {
		if c.log.terminal {
			// The line may hold a count of progress.
			c.log.print("\r\x1b[K")
		}
		answer, err := c.ask(ctx, escape(fmt.Sprintf("MFA code of %s, to assume %s: ", device, role)))
		if err == nil && !mfaCode.MatchString(answer) {
			return "", errors.New("an MFA code has six digits")
		}
		return answer, err
	})
}
