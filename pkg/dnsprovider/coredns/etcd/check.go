package etcd

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/text/zonetext"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	// maxRequestBytes is etcd's default --max-request-bytes.
	maxRequestBytes = 3 << 19
	// keyOverhead is what a key takes in a request beside its name and value: its leaf and framing.
	keyOverhead = 64
)

// Check implements dnsprovider.Provider. It counts what a batch can take at most, so that a cluster
// which passes can also be replaced and removed.
func (p *Provider) Check(changes []dnsprovider.Change) error {
	names, ancestors, seen := map[string]bool{}, map[string]bool{}, map[rrset.Key]bool{}
	keys, size := 0, 0
	for _, change := range changes {
		set := change.Set()
		id := rrset.KeyOf(set)
		if seen[id] {
			return fmt.Errorf("%s %s is changed twice in one batch", set.Name, set.Type)
		}
		seen[id] = true
		if change.New != nil {
			if err := checkSet(change.New); err != nil {
				return fmt.Errorf("%s %s: %w", set.Name, set.Type, err)
			}
			for _, v := range valuesOf(set.Name, set) {
				size += len(v.encode())
			}
		}
		count := max(keyCount(change.Old), keyCount(change.New))
		keys, size = keys+count, size+2*count*(len(p.keyOf(set.Name))+keyOverhead)
		for i, name := range dnsname.PathBelow(set.Name, "") {
			names[name] = true
			if i > 0 {
				ancestors[name] = true
			}
		}
	}
	if size > maxRequestBytes {
		return fmt.Errorf("that takes %d bytes, and etcd takes %d in one request", size, maxRequestBytes)
	}
	// Each name has a guard, and each above another may have a shield to look after.
	if err := p.checkOps(keys + len(names) + len(ancestors)); err != nil {
		return err
	}
	return zonetext.Check(changes)
}

func (p *Provider) checkOps(count int) error {
	if count > p.maxOps {
		return fmt.Errorf("that takes %d operations, and etcd allows %d in one transaction; "+
			"raise --max-txn-ops on its servers and maxTxnOps in the provider's URL",
			count, p.maxOps)
	}
	return nil
}

func keyCount(set *dnsprovider.RecordSet) int {
	switch {
	case set == nil:
		return 0
	case set.Type == "CNAME":
		return 2
	}
	return max(len(valuesOf(set.Name, set)), 1)
}

// checkSet says why the plugin would not answer with exactly this set.
func checkSet(set *dnsprovider.RecordSet) error {
	if _, err := dnsname.ParseOwner(set.Name); err != nil {
		return err
	}
	switch {
	case set.Alias != nil:
		return errors.New("the etcd plugin has no aliases")
	case set.Type == "NS":
		return errors.New("the etcd plugin cannot delegate; keep the parent zone in a zone file or a cloud")
	case !slices.Contains([]string{"A", "AAAA", "CNAME", "TXT", "SRV"}, set.Type):
		return errors.New("dnsctl can serve only A, AAAA, CNAME, TXT and SRV through the etcd plugin; use a zone file for this type")
	case dnsname.IsWildcard(set.Name):
		return errors.New("the etcd plugin has no wildcards: a stored * answers for no other name; list the names, or use a zone file")
	case slices.Contains(strings.Split(set.Name, "."), "any"):
		return errors.New(`the etcd plugin takes the label "any" in a query to match every name; choose another`)
	case set.TTL == 0 && len(set.Values) > 0:
		return fmt.Errorf("the etcd plugin serves a TTL of 0 as %d; use 1", defaultTTL)
	}
	for _, data := range set.Values {
		if err := checkValue(set, data); err != nil {
			return err
		}
	}
	return nil
}

func checkValue(set *dnsprovider.RecordSet, data string) error {
	if _, err := rdata.Parse(set.Type, data); err != nil {
		return err
	}
	switch fields := strings.Fields(data); {
	case set.Type == "TXT" && data == "":
		return errors.New("the etcd plugin does not serve an empty text")
	case set.Type == "TXT" && !utf8.ValidString(data):
		return errors.New("the etcd plugin serves only UTF-8 text")
	case set.Type == "CNAME" && dnsname.Within(data, set.Name):
		return fmt.Errorf("the etcd plugin drops a CNAME to %s, below its own name, as a loop; use addresses", data)
	case set.Type == "SRV" && fields[1] == "0":
		return fmt.Errorf("the etcd plugin cannot serve the weight 0 in %q; use 1", data)
	case set.Type == "SRV" && fields[2] == "0":
		return fmt.Errorf("with the port 0, %q cannot be told from a CNAME in etcd", data)
	}
	return nil
}

// checkPlace refuses a name that is not the zone's to serve as it is.
func checkPlace(zone string, change dnsprovider.Change) error {
	switch name := change.Set().Name; {
	case !dnsname.Within(name, zone):
		return fmt.Errorf("%s is outside the zone %s", name, zone)
	case dnsname.Within(name, serversName(zone)), dnsname.Within(name, apexName(zone)):
		return fmt.Errorf("%s: the etcd plugin takes the zone's own NS set and addresses from %s and %s; choose another name",
			name, serversName(zone), apexName(zone))
	}
	return nil
}
