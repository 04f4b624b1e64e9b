package awsconfig

import (
	"context"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/dnsctl/dnsctl/internal/util/memo"
)

// Roles are those that one run has assumed. A session is good in every region and for every service,
// so all the configurations that the run loads share it. The zero value is ready.
type Roles struct {
	assumed memo.Map[roleKey, *assumedRole]
}

// roleSource is the credentials with which a role is assumed.
type roleSource struct {
	profile string
	// link tells apart the roles in a profile's chain. It is 0 for Options.Role, which follows them all.
	link int
}

type roleKey struct {
	roleSource
	role, externalID string
}

type assumedRole struct {
	mu      sync.Mutex
	session *sts.AssumeRoleOutput
	refusal error
}

type rolesKey struct{}

// Share returns a context in which Load uses these roles' sessions, and adds to them.
func (r *Roles) Share(ctx context.Context) context.Context {
	return context.WithValue(ctx, rolesKey{}, r)
}

// rolesOf returns new Roles if the context shares none.
func rolesOf(ctx context.Context) *Roles {
	if roles, isShared := ctx.Value(rolesKey{}).(*Roles); isShared {
		return roles
	}
	return &Roles{}
}

// sharingClient asks STS only for a role in which the run has no session, or one that is running out.
type sharingClient struct {
	stscreds.AssumeRoleAPIClient
	roles  *Roles
	source roleSource
}

func (c sharingClient) AssumeRole(
	ctx context.Context, input *sts.AssumeRoleInput, options ...func(*sts.Options),
) (*sts.AssumeRoleOutput, error) {
	key := roleKey{c.source, aws.ToString(input.RoleArn), aws.ToString(input.ExternalId)}
	known, _ := c.roles.assumed.Get(key, func() (*assumedRole, error) { return &assumedRole{}, nil })
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.refusal != nil {
		return nil, known.refusal
	}
	if isFresh(known.session) {
		return known.session, nil
	}

	session, err := c.AssumeRoleAPIClient.AssumeRole(ctx, input, options...)
	known.session = session
	// Any other failure may pass, or may be that of this client's region alone.
	if Code(err) == "AccessDenied" {
		known.refusal = err
	}
	return session, err
}
