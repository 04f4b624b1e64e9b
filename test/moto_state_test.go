//go:build e2e

package test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/harness"
)

func TestE2EStateStoreOnMoto(t *testing.T) {
	const name, bucket, state = "c1.dev.example.com", "kops-state", "--state=s3://kops-state/prod"
	endpoint := harness.StartMoto(t, t.TempDir())
	testenv.Setenv(t, endpoint)
	ctx := t.Context()
	cfg := got(awsconfig.Load(ctx, awsconfig.Options{Region: "eu-west-1"}))
	got(route53.NewFromConfig(cfg).CreateHostedZone(ctx, &route53.CreateHostedZoneInput{
		Name: new("dev.example.com"), CallerReference: new("1"),
	}))
	store := s3.NewFromConfig(cfg, func(o *s3.Options) {
		o.HTTPClient = awsconfig.Expecting(cfg, 1<<20, func([]byte) bool { return true })
	})
	got(store.CreateBucket(ctx, &s3.CreateBucketInput{
		Bucket: new(bucket), CreateBucketConfiguration: &s3types.CreateBucketConfiguration{LocationConstraint: "eu-west-1"},
	}))
	put := func(key, content string) {
		got(store.PutObject(ctx, &s3.PutObjectInput{Bucket: new(bucket), Key: new("prod/" + key), Body: strings.NewReader(content)}))
	}
	manifest := harness.Repo("examples/kops.yaml")
	put(name+"/config", string(got(os.ReadFile(manifest))))
	put(name+"/instancegroup/nodes", "{apiVersion: kops.k8s.io/v1alpha2, kind: InstanceGroup, spec: {role: Node}}")
	put(name+"/secrets/admin", "a token")
	// These fill the first page, so that the cluster is on the second.
	for i := range 1000 {
		put(fmt.Sprint("a", i), "")
	}

	cli := harness.CLI{T: t, Dir: t.TempDir(), Env: testenv.Env(endpoint)}
	elsewhere := cli
	elsewhere.Env = append(testenv.Env(testenv.Closed), "S3_ENDPOINT="+endpoint, "S3_ACCESS_KEY_ID=id", "S3_SECRET_ACCESS_KEY=dummy")
	want := cli.Exits(0, "render", "-f", manifest).Stdout
	for _, cli := range []harness.CLI{cli, elsewhere} {
		if run := cli.Exits(0, "render", state); run.Stdout != want || run.Stderr != "" {
			t.Errorf("the store renders as\n%s%s\nand the manifest as\n%s", run.Stdout, run.Stderr, want)
		}
	}

	cli.Exits(0, "precreate", name, state)
	cli.Exits(0, "precreate", "gone.dev.example.com", "--provider=route53")
	prune := []string{"prune", "--provider=route53", "--owner=", "--older-than=0s", "--yes"}
	cli.Exits(1, append(prune, "--state=s3://no-such-bucket/prod")...)
	cli.Exits(1, append(prune, "--state=s3://kops-state/pro")...)
	cli.Exits(0, append(prune, state)...)
	if listed := cli.Exits(0, "list", "--provider=route53").Stdout; !strings.Contains(listed, name) || strings.Contains(listed, "gone") {
		t.Errorf("after prune, list shows\n%s", listed)
	}
}
