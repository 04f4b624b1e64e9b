package main

import (
	"errors"
	"fmt"
	"testing"

	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func TestReasonsNameNoAccount(t *testing.T) {
	url := providerurl.URL{Place: project, Options: map[string]string{"profile": "dev", "externalID": externalID}}
	environment := []string{"AWS_SECRET_ACCESS_KEY=" + secretKey, "AWS_REGION=eu-west-1", "USE_KEYS=1"}
	hide := newRedactor(url, dnsprovider.Zone{ID: zoneID, Name: zoneName}, environment)
	for text, want := range map[string]string{
		"assuming " + role + " with " + externalID:                                       "assuming [removed] with [removed]",
		"account " + account + ", key " + keyID:                                          "account [removed], key [removed]",
		"signed with " + secretKey + " in eu-west-1":                                     "signed with [removed] in eu-west-1",
		"profile dev on device 1":                                                        "profile [removed] on device 1",
		"the quota of '" + project + "'":                                                 "the quota of '[removed]'",
		`not used in project "billing" before`:                                           "not used in [removed] before",
		"robot@billing.iam.gserviceaccount.com lacks a right":                            "[removed] lacks a right",
		"see projects/billing/managedZones/z or /home/ann/key":                           "see [removed] or [removed]",
		"token ya29.a0Af-x has expired":                                                  "token [removed] has expired",
		"key wJalrXUtnFEMIxK7MDENGxbPxRfiCYEXAMPLEKEY is wrong":                          "key [removed] is wrong",
		"dial tcp proxy.corp:3128, [fd00::1]:443":                                        "dial tcp [removed], [removed]",
		"no zone " + zoneID + "\napi.t4.dnsctl-live-abc." + zoneName + " 60 A 192.0.2.1": "no zone [removed] | api.ZONE 60 A 192.0.2.1",
	} {
		if got := hide.reason(errors.New(text)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	denied := fmt.Errorf("Get: %w", &dnsprovider.DeniedError{Action: "route53:GetChange", Detail: "ann may not"})
	if got := hide.reason(denied); got != "route53:GetChange was denied" {
		t.Errorf("got %s", got)
	}
}
