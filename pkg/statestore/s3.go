package statestore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
)

// s3Endpoint is kops's variable for a server other than AWS's.
const s3Endpoint = "S3_ENDPOINT"

// maxPageBytes is several times a page of 1,000 keys of the greatest length.
const maxPageBytes = 8 << 20

type s3Bucket struct {
	location
	config aws.Config
	client *s3.Client
}

func openS3(ctx context.Context, at location) (backend, error) {
	config, err := awsconfig.Load(ctx, awsconfig.Options{DefaultRegion: awsconfig.RegionOrGlobal("")})
	if err != nil {
		return nil, err
	}
	b := &s3Bucket{location: at, config: config}
	var place func(*s3.Options)
	if endpoint := os.Getenv(s3Endpoint); endpoint != "" {
		place, err = atEndpoint(endpoint)
	} else {
		place, err = b.inOwnRegion(ctx)
	}
	if err != nil {
		return nil, err
	}
	b.client = s3.NewFromConfig(config, place, func(o *s3.Options) { o.DisableLogOutputChecksumValidationSkipped = true })
	return b, nil
}

// atEndpoint never falls back on the AWS credentials, which are not that server's to see.
func atEndpoint(text string) (func(*s3.Options), error) {
	endpoint, err := parseEndpoint(s3Endpoint, text, "https")
	if err != nil {
		return nil, err
	}
	id, secret := os.Getenv("S3_ACCESS_KEY_ID"), os.Getenv("S3_SECRET_ACCESS_KEY")
	if id == "" || secret == "" {
		return nil, errors.New(s3Endpoint + " needs S3_ACCESS_KEY_ID and S3_SECRET_ACCESS_KEY")
	}
	return func(o *s3.Options) {
		o.BaseEndpoint, o.UsePathStyle = &endpoint, true
		o.Region = awsconfig.RegionOrGlobal(os.Getenv("S3_REGION"))
		o.Credentials = credentials.NewStaticCredentialsProvider(id, secret, "")
	}, nil
}

// inOwnRegion asks where the bucket is. S3 tells that in a refusal or a redirect too.
func (b *s3Bucket) inOwnRegion(ctx context.Context) (func(*s3.Options), error) {
	head, err := s3.NewFromConfig(b.config).HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &b.bucket}, b.expecting(0, anyBody))
	var region string
	switch refusal, isReply := errors.AsType[*awshttp.ResponseError](err); {
	case err == nil:
		region = aws.ToString(head.BucketRegion)
	// A reply to HEAD has no body, so the listing that follows explains a refusal better.
	case isReply && refusal.HTTPStatusCode() >= http.StatusMultipleChoices && refusal.HTTPStatusCode() < http.StatusInternalServerError:
		region = refusal.Response.Header.Get("X-Amz-Bucket-Region")
	default:
		return nil, awsconfig.Explain("s3:ListBucket", err)
	}
	return func(o *s3.Options) { o.Region = cmp.Or(region, o.Region) }, nil
}

// expecting is the option that bounds one call's reply, and has it tried again unless it is whole.
func (b *s3Bucket) expecting(most int64, isWhole func([]byte) bool) func(*s3.Options) {
	return func(o *s3.Options) { o.HTTPClient = awsconfig.Expecting(b.config, most, isWhole) }
}

func anyBody([]byte) bool { return true }

func endsListing(body []byte) bool {
	return bytes.HasSuffix(bytes.TrimSpace(body), []byte("</ListBucketResult>"))
}

func (b *s3Bucket) list(ctx context.Context, dir string) (listing, error) {
	prefix := b.root + dir
	return listPages(prefix, func(token string) (page, error) {
		input := &s3.ListObjectsV2Input{Bucket: &b.bucket, Prefix: &prefix, Delimiter: new("/")}
		if token != "" {
			input.ContinuationToken = &token
		}
		reply, err := b.client.ListObjectsV2(ctx, input, b.expecting(maxPageBytes, endsListing))
		if err != nil {
			return page{}, awsconfig.Explain("s3:ListBucket", err)
		}
		return b.pageOf(reply, prefix)
	})
}

// pageOf holds a reply to what it says of itself.
func (b *s3Bucket) pageOf(reply *s3.ListObjectsV2Output, prefix string) (page, error) {
	got := page{next: aws.ToString(reply.NextContinuationToken)}
	for _, dir := range reply.CommonPrefixes {
		got.dirs = append(got.dirs, aws.ToString(dir.Prefix))
	}
	for _, object := range reply.Contents {
		got.files = append(got.files, entry{aws.ToString(object.Key), aws.ToInt64(object.Size)})
	}
	switch {
	case aws.ToString(reply.Name) != b.bucket, aws.ToString(reply.Prefix) != prefix,
		reply.IsTruncated == nil, *reply.IsTruncated && got.next == "",
		int(aws.ToInt32(reply.KeyCount)) > len(got.dirs)+len(got.files):
		return page{}, errBadListing
	}
	return got, nil
}

func (b *s3Bucket) fetch(ctx context.Context, path string, size int64) ([]byte, error) {
	reply, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.bucket, Key: new(b.root + path)}, b.expecting(size+1, anyBody))
	if awsconfig.Code(err) == "NoSuchKey" {
		return nil, errNotAsListed
	}
	if err != nil {
		return nil, awsconfig.Explain("s3:GetObject", err)
	}
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	// The SDK's checksum fails on an object that has grown, since only its start was read.
	if int64(len(content)) > size {
		return nil, errNotAsListed
	}
	return content, err
}
