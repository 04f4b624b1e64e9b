package awsconfig

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// profileRoleClient assumes the role_arn of a profile. The SDK makes the client for that before the
// configuration is complete, so this one adds the rest to each call.
type profileRoleClient struct {
	stscreds.AssumeRoleAPIClient
	complete *aws.Config
	mfa      *mfaSessions
}

// adjustProfileRole returns the option that gives each role of a profile a profileRoleClient.
func adjustProfileRole(complete *aws.Config, profile string, roles *Roles, mfa *mfaSessions) func(*stscreds.AssumeRoleOptions) {
	source := roleSource{profile: profile}
	return func(o *stscreds.AssumeRoleOptions) {
		source.link++
		o.Client = sharingClient{profileRoleClient{o.Client, complete, mfa}, roles, source}
		if o.SerialNumber != nil {
			// The SDK insists on a source of codes. The client puts the real one in, if it needs one.
			o.TokenProvider = func() (string, error) { return "", nil }
			// Every role allows an hour. With the SDK's 15 minutes, a long wait would stop to ask again.
			o.Duration = cmp.Or(o.Duration, time.Hour)
		}
	}
}

func (c profileRoleClient) AssumeRole(
	ctx context.Context, input *sts.AssumeRoleInput, options ...func(*sts.Options),
) (*sts.AssumeRoleOutput, error) {
	options = append(options, func(o *sts.Options) {
		o.Region = RegionOrGlobal(o.Region)
		o.BaseEndpoint = cmp.Or(o.BaseEndpoint, c.complete.BaseEndpoint)
		o.HTTPClient = c.complete.HTTPClient
	})
	send := func(input *sts.AssumeRoleInput) (*sts.AssumeRoleOutput, error) {
		return c.AssumeRoleAPIClient.AssumeRole(ctx, input, options...)
	}
	if input.SerialNumber == nil {
		return send(input)
	}
	return c.mfa.assume(*input, send)
}
