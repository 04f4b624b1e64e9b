//go:build e2e

package main

import (
	"context"
	"encoding/json"
	"testing"

	r53 "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/harness"
)

// moto takes stale writes, so it stands for a service that is not as dnsctl assumes.
func TestE2EMotoIsReportedAndCleanedUp(t *testing.T) {
	endpoint := harness.StartMoto(t, t.TempDir())
	testenv.Setenv(t, endpoint)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	config, err := awsconfig.Load(t.Context(), awsconfig.Options{Region: "eu-west-1"})
	must(err)
	client := r53.NewFromConfig(config)
	created, err := client.CreateHostedZone(t.Context(), &r53.CreateHostedZoneInput{Name: new(zoneName), CallerReference: new("1")})
	must(err)
	var batch types.ChangeBatch
	for _, name := range neighbours {
		batch.Changes = append(batch.Changes, types.Change{Action: types.ChangeActionCreate, ResourceRecordSet: &types.ResourceRecordSet{
			Name: &name, Type: types.RRTypeA, TTL: new(int64(300)), ResourceRecords: []types.ResourceRecord{{Value: new("198.51.100.1")}},
		}})
	}
	id := created.HostedZone.Id
	_, err = client.ChangeResourceRecordSets(t.Context(), &r53.ChangeResourceRecordSetsInput{HostedZoneId: id, ChangeBatch: &batch})
	must(err)

	s := store{env: testenv.Env(endpoint)}
	s.content = func() string {
		ctx := context.WithoutCancel(t.Context())
		listed, err := client.ListResourceRecordSets(ctx, &r53.ListResourceRecordSetsInput{HostedZoneId: id})
		must(err)
		encoded, err := json.Marshal(listed.ResourceRecordSets)
		must(err)
		return string(encoded)
	}
	t.Log(requireReport(t, s.command(t).Exits(exitBroken, "route53", zoneName).Stdout,
		"^NOT HELD +a stale old is refused\n +creating what exists: Apply = <nil>, want ErrConflict$",
		"^NOT HELD +a failed batch changes nothing$",
		"^held +a read returns exactly",
		"^held +a cluster's life",
		"^Clean-up: nothing is left.$"))
}
