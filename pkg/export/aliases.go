package export

import (
	"fmt"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// isAlias reports whether the record is a Route 53 alias. Only a load balancer on GCE has addresses of its own.
func (r record) isAlias() bool {
	isOnGCE := r.Target.LoadBalancer != "" && r.spec.Cloud.Name != "aws"
	return r.store.scheme == providerurl.Route53 && r.Type != "CNAME" && len(r.Target.Values) == 0 && !isOnGCE
}

// recordIndex has the records of an export at each name.
type recordIndex map[string][]record

// aliasedBy returns the set that an alias leads to, and whether the export has that name at all.
func (index recordIndex) aliasedBy(alias record) (target *record, isHere bool) {
	sets := lists.Filter(index[alias.Target.Hostname], func(r record) bool {
		return r.store == alias.store && mayBeOneZone(r.state.Zone, alias.state.Zone) && (r.Type == "A" || r.Type == "AAAA")
	})
	return lists.Find(sets, func(r record) bool { return r.Type == alias.Type }), len(sets) > 0
}

// leadsOn is false for an alias to a name of the export that lacks its type, which Route 53 refuses.
func (index recordIndex) leadsOn(r record) bool {
	for range dnswalk.MaxCNAMEs {
		target, isHere := index.aliasedBy(r)
		if target == nil {
			return !isHere
		}
		r = *target
	}
	return false
}

// fitAliases drops the aliases that lead nowhere, and returns the record that each of the others has to wait for.
func (t *terraform) fitAliases() (map[thing]*record, error) {
	index := recordIndex{}
	for _, r := range t.records {
		index[r.Name] = append(index[r.Name], r)
	}
	aliased := map[thing]*record{}
	for _, r := range lists.Filter(t.records, record.isAlias) {
		kept := lists.Find(index[r.Name], func(other record) bool { return other.isAlias() && index.leadsOn(other) })
		if kept == nil {
			return nil, fmt.Errorf("%s: %s is to be an alias to %s, which leads to no address that it may have",
				r.spec.SourceOf(r.Name), r.Name, r.Target.Hostname)
		}
		aliased[r.thing()], _ = index.aliasedBy(r)
	}
	t.records = lists.Filter(t.records, index.leadsOn)
	return aliased, nil
}
