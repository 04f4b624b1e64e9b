package route53

import (
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func decodeName(name *string) string {
	return rdata.Route53.Unescape(dnsname.Canonical(aws.ToString(name)))
}

func decodeSet(stored types.ResourceRecordSet) dnsprovider.RecordSet {
	set := dnsprovider.RecordSet{
		Name:   decodeName(stored.Name),
		Type:   string(stored.Type),
		TTL:    uint32(aws.ToInt64(stored.TTL)),
		Values: []string{},
		Policy: describePolicy(stored),
		Stored: stored,
	}
	for _, record := range stored.ResourceRecords {
		set.Values = append(set.Values, rdata.Route53.Decode(set.Type, aws.ToString(record.Value)))
	}
	slices.Sort(set.Values)
	if alias := stored.AliasTarget; alias != nil {
		set.Alias = &dnsprovider.Alias{
			DNSName:              decodeName(alias.DNSName),
			ZoneID:               aws.ToString(alias.HostedZoneId),
			EvaluateTargetHealth: alias.EvaluateTargetHealth,
		}
	}
	return set
}

func describePolicy(stored types.ResourceRecordSet) string {
	kind := "routing-policy"
	switch {
	case stored.TrafficPolicyInstanceId != nil:
		return "traffic policy " + *stored.TrafficPolicyInstanceId
	case stored.SetIdentifier == nil:
		return ""
	case stored.Weight != nil:
		kind = "weighted"
	case stored.Region != "":
		kind = "latency"
	case stored.Failover != "":
		kind = "failover"
	case stored.GeoLocation != nil:
		kind = "geolocation"
	case aws.ToBool(stored.MultiValueAnswer):
		kind = "multivalue"
	}
	return fmt.Sprintf("%s set %q", kind, *stored.SetIdentifier)
}

func encodeSet(set *dnsprovider.RecordSet) *types.ResourceRecordSet {
	stored := &types.ResourceRecordSet{Name: aws.String(set.Name + "."), Type: types.RRType(set.Type)}
	if alias := set.Alias; alias != nil {
		stored.AliasTarget = &types.AliasTarget{
			DNSName:              aws.String(alias.DNSName + "."),
			HostedZoneId:         aws.String(alias.ZoneID),
			EvaluateTargetHealth: alias.EvaluateTargetHealth,
		}
		return stored
	}
	stored.TTL = aws.Int64(int64(set.TTL))
	for _, value := range set.Values {
		encoded := rdata.Route53.Encode(set.Type, value)
		stored.ResourceRecords = append(stored.ResourceRecords, types.ResourceRecord{Value: &encoded})
	}
	return stored
}

// asListed returns the set as Route 53 spelt it, since a deletion must repeat that exactly.
func asListed(set *dnsprovider.RecordSet) *types.ResourceRecordSet {
	if stored, ok := set.Stored.(types.ResourceRecordSet); ok {
		if listed := decodeSet(stored); listed.Equal(set) {
			return &stored
		}
	}
	return encodeSet(set)
}
