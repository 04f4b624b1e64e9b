package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
)

// These are the rules that tie one field to another. The file reader reports a broken one at its
// place in the document, and Normalized at the Go field. The rules for single values are in values.go.

var (
	errGivenTwice      = errors.New("given twice")
	errTargetAndValues = errors.New("give a target, or a type and values, not both")
	errNoData          = errors.New("a record needs a target, or a type and values")
)

func checkOneOf(text string, values []string) error {
	if slices.Contains(values, text) {
		return nil
	}
	return yamldoc.NotOneOf(text, values)
}

func checkNameOrID(name, id string) error {
	if name != "" && id != "" {
		return errors.New("give the zone's name or its id, not both")
	}
	return nil
}

func (z Zone) checkNetworksArePrivate() error {
	if len(z.Networks) > 0 && !z.Private {
		return errors.New("only a private zone has networks; set private: true")
	}
	return nil
}

// defaultNetworkRegions puts each VPC that names no region in the cluster's. It edits the list in place.
func (z Zone) defaultNetworkRegions(cloud Cloud) {
	if cloud.Name != "aws" {
		return
	}
	for i, network := range z.Networks {
		z.Networks[i].Region = cmp.Or(network.Region, cloud.Region)
	}
}

// addNameServer enters a server with its addresses in order, each once. It sorts the list in place.
func addNameServer(servers map[string][]netip.Addr, host string, addresses []netip.Addr) error {
	if _, repeated := servers[host]; repeated {
		return errGivenTwice
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	servers[host] = slices.Compact(addresses)
	return nil
}

func checkGlue(host string, addresses []netip.Addr, zone string) error {
	if len(addresses) == 0 && zone != "" && dnsname.Within(host, zone) {
		return errors.New("a name server inside the zone needs an address")
	}
	return nil
}

func (a API) checkAlias() error {
	if a.AliasZoneID != "" && len(a.Target.Addresses) > 0 && a.InternalTarget.Host == "" {
		return errors.New("an alias points at a host name, and the target is addresses")
	}
	isTagged := a.Target.LoadBalancer != nil || a.InternalTarget.LoadBalancer != nil
	if a.AliasZoneID != "" && isTagged && a.Target.Host == "" && a.InternalTarget.Host == "" {
		return errors.New("a load balancer that is found by its tags brings its own alias zone")
	}
	return nil
}

func (a API) checkInternalTarget() error {
	if a.PublicName != "" && a.PublicName == a.InternalName && !a.InternalTarget.IsZero() {
		return errors.New("the internal name is the public name, so it cannot have a target of its own")
	}
	return nil
}

func (r Record) checkValueCount() error {
	if r.Type == "CNAME" && len(r.Values) > 1 {
		return errors.New("a CNAME has one value")
	}
	return nil
}

func (r Record) checkAlias() error {
	if r.AliasZoneID != "" && r.Target.Host == "" {
		return errors.New("an alias needs a target that is a host name")
	}
	return nil
}

func hostNotAlone(host string) error {
	return fmt.Errorf("a target is addresses or one host name, and %s does not stand alone", host)
}
