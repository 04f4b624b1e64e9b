// Package awsconfig loads the standard AWS configuration with dnsctl's retry policy, and words the
// SDK's errors for users.
package awsconfig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"github.com/dnsctl/dnsctl/internal/util/loglevel"
)

const (
	maxAttempts    = 10
	firstDelay     = 100 * time.Millisecond
	longestDelay   = 3 * time.Second
	requestTimeout = 30 * time.Second
)

// Options adjust the standard configuration. Each may be empty.
type Options struct {
	Profile    string
	Role       string
	ExternalID string
	// Region overrides the configured region, and DefaultRegion stands in when there is none.
	Region        string
	DefaultRegion string
}

// Load reads the configuration. It makes no request: credentials are fetched on first use.
func Load(ctx context.Context, opts Options) (aws.Config, error) {
	var cfg aws.Config
	roles := rolesOf(ctx)
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithAssumeRoleCredentialOptions(adjustProfileRole(&cfg, opts.Profile, roles, mfaSessionsOf(ctx))),
		config.WithSharedConfigProfile(opts.Profile),
		config.WithRegion(opts.Region),
		config.WithDefaultRegion(opts.DefaultRegion),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(requestTimeout)),
		config.WithLogger(logging.LoggerFunc(func(_ logging.Classification, format string, args ...any) {
			slog.Log(ctx, loglevel.Request, fmt.Sprintf(format, args...))
		})),
	)
	if err != nil {
		return aws.Config{}, fmt.Errorf("reading the AWS configuration: %w", err)
	}
	cfg.HTTPClient = bufferedClient{cfg.HTTPClient, math.MaxInt64, endsResponse}
	cfg.Retryer = newRetryer
	cfg.Credentials = labelledCredentials{cfg.Credentials, "no usable AWS credentials"}
	if opts.Role != "" {
		cfg.Credentials = labelledCredentials{assumeRole(cfg, opts, roles), "sts:AssumeRole of " + opts.Role + " failed"}
	}
	return cfg, nil
}

func assumeRole(cfg aws.Config, opts Options, roles *Roles) aws.CredentialsProvider {
	client := sts.NewFromConfig(cfg, func(o *sts.Options) { o.Region = RegionOrGlobal(o.Region) })
	sharing := sharingClient{client, roles, roleSource{profile: opts.Profile}}
	return aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sharing, opts.Role, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = "dnsctl"
		if opts.ExternalID != "" {
			o.ExternalID = &opts.ExternalID
		}
	}))
}

// RegionOrGlobal returns region, or if it is empty the one that signs calls to global services.
func RegionOrGlobal(region string) string {
	if region == "" {
		return "us-east-1"
	}
	return region
}

// newRetryer tries more often and sooner than the SDK's default, whose three attempts and shared
// retry budget run out in an account that is being throttled. AWS_MAX_ATTEMPTS still applies.
func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = maxAttempts
		o.RateLimiter = ratelimit.None
		// Route 53 documents this refusal of a VPC authorization as one to repeat, and the SDK does not repeat it.
		o.Retryables = append(o.Retryables, retry.RetryableErrorCode{Codes: map[string]struct{}{"ConcurrentModification": {}}})
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, err error) (time.Duration, error) {
			ceiling := min(firstDelay<<min(max(attempt-1, 0), maxAttempts), longestDelay)
			slog.Debug(fmt.Sprintf("attempt %d failed, trying again: %v", attempt, err))
			return ceiling/2 + rand.N(ceiling/2), nil
		})
	})
}

// bufferedClient gives net/http a request body of its own. The SDK closes its body as soon as the
// reply starts, and if net/http has not seen the body's end by then it drops the connection: a
// write that succeeded would look lost.
type bufferedClient struct {
	aws.HTTPClient
	// most is how much of a successful reply is read, and isWhole judges that.
	most    int64
	isWhole func(body []byte) bool
}

// Expecting returns the client of a configuration from Load, for a call whose reply is no XML Response, as
// with S3. It reads at most so many bytes of a successful reply, and the call is tried again unless isWhole.
func Expecting(cfg aws.Config, most int64, isWhole func(body []byte) bool) aws.HTTPClient {
	client := cfg.HTTPClient.(bufferedClient)
	client.most, client.isWhole = most, isWhole
	return client
}

func (c bufferedClient) Do(req *http.Request) (*http.Response, error) {
	slog.Log(req.Context(), loglevel.Request, req.Method+" "+req.URL.Redacted())
	if req.Body != nil && req.Body != http.NoBody {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return nil, err
		}
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	reply, err := c.HTTPClient.Do(req)
	if err != nil || reply.StatusCode >= http.StatusMultipleChoices {
		return reply, err
	}
	if err := c.readWhole(reply); err != nil {
		return nil, err
	}
	return reply, nil
}

// replyEnd is how every successful reply of the XML services other than S3 ends.
var replyEnd = regexp.MustCompile(`Response(?:>|[^<>]*/>)\s*$`)

func endsResponse(body []byte) bool {
	const tail = 256
	return replyEnd.Match(body[max(len(body)-tail, 0):])
}

// readWhole turns a reply that is cut off, empty or a proxy's page into a failure of the connection,
// which is tried again. The SDK would take it for an answer that lists nothing.
func (c bufferedClient) readWhole(reply *http.Response) error {
	body, err := io.ReadAll(io.LimitReader(reply.Body, c.most))
	err = errors.Join(err, reply.Body.Close())
	reply.Body = io.NopCloser(bytes.NewReader(body))
	if err == nil && !c.isWhole(body) {
		return errors.New("the reply is not AWS's, or is incomplete; a proxy may be in the way")
	}
	return err
}

// labelledCredentials keeps a failure to get credentials from passing for a failure of the call
// that needed them.
type labelledCredentials struct {
	provider aws.CredentialsProvider
	label    string
}

func (c labelledCredentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := c.provider.Retrieve(ctx)
	if err != nil {
		return credentials, &credentialsError{c.label, err}
	}
	return credentials, nil
}
