package awsconfig

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// renewalMargin is how much must be left of a session for another client to be given it.
const renewalMargin = time.Minute

// mfaSessions are the roles that one run has assumed with an MFA code. STS takes each code once, and
// a run loads a profile several times: for the zone, for its parent and for the load balancers.
type mfaSessions struct {
	ask func(device, role string) (string, error)

	// mu also keeps two questions from being asked at once.
	mu      sync.Mutex
	results map[mfaRole]mfaResult
}

type mfaRole struct{ device, role, externalID string }

type mfaResult struct {
	session *sts.AssumeRoleOutput
	err     error
}

type mfaKey struct{}

// WithMFAPrompt returns a context in which Load gets the code for a profile's mfa_serial from ask.
func WithMFAPrompt(ctx context.Context, ask func(device, role string) (string, error)) context.Context {
	return context.WithValue(ctx, mfaKey{}, &mfaSessions{ask: ask, results: map[mfaRole]mfaResult{}})
}

// mfaSessionsOf returns nil if there is nobody to ask.
func mfaSessionsOf(ctx context.Context) *mfaSessions {
	sessions, _ := ctx.Value(mfaKey{}).(*mfaSessions)
	return sessions
}

// assume asks for a code unless the run has a session in the role. It remembers a failure too, or a
// fleet would ask again for each cluster.
func (m *mfaSessions) assume(
	input sts.AssumeRoleInput, send func(*sts.AssumeRoleInput) (*sts.AssumeRoleOutput, error),
) (*sts.AssumeRoleOutput, error) {
	key := mfaRole{aws.ToString(input.SerialNumber), aws.ToString(input.RoleArn), aws.ToString(input.ExternalId)}
	if m == nil {
		return nil, &credentialsError{"the profile needs a code from the MFA device " + key.device, errNobodyToAsk}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.results[key]; known.err != nil || isFresh(known.session) {
		return known.session, known.err
	}

	var session *sts.AssumeRoleOutput
	code, err := m.ask(key.device, key.role)
	if err == nil {
		input.TokenCode = &code
		session, err = send(&input)
	}
	if err != nil {
		err = &credentialsError{fmt.Sprintf("sts:AssumeRole of %s with the MFA device %s failed", key.role, key.device), err}
	}
	m.results[key] = mfaResult{session, err}
	return session, err
}

func isFresh(session *sts.AssumeRoleOutput) bool {
	return session != nil && session.Credentials != nil && time.Until(aws.ToTime(session.Credentials.Expiration)) > renewalMargin
}
