package export

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// zoneName is a zone that a spec names.
type zoneName struct {
	store   store
	name    string
	private bool
}

func (p *part) zoneName() zoneName { return zoneName{p.store, p.state.Zone.Name, p.state.Zone.Private} }

// zoneOf returns the expression by which a record names its zone. It has the record counted out if
// that is a reverse zone which may be missing.
func (t *terraform) zoneOf(b body, r record) string {
	zone := r.state.Zone
	switch {
	case zone.ID != "":
		return quote(zone.ID)
	case t.created[r.zoneName()] != "":
		return t.created[r.zoneName()]
	case zone.Name == "":
		return t.catalogueOf(r).longest(b, anchor(r), r.Optional)
	case r.store.scheme == providerurl.CloudDNS:
		return t.catalogueOf(r).named(zone.Name)
	}

	// Of several private zones of one name, the one on the cluster's network is meant.
	network := ""
	if len(zone.Networks) > 0 {
		network = zone.Networks[0].ID
	}
	return t.declare(thing{"data.aws_route53_zone", fmt.Sprint(r.zoneName(), network)}, zone.Name, func(b body) {
		t.useLogin(b, r.store.login, r.spec)
		b.text("name", zone.Name)
		b.code("private_zone", "%t", zone.Private)
		b.text("vpc_id", network)
	}) + ".zone_id"
}

// createZones writes each zone that some cluster wants created, and notes what is not done for the others.
func (t *terraform) createZones() error {
	t.created = map[zoneName]string{}
	for _, parts := range lists.GroupBy(t.parts, (*part).zoneName) {
		// Terraform's zones get their name servers from the cloud, so specs need not agree on them.
		wish, _ := desired.Merge(lists.Map(parts, func(p *part) desired.State { return p.state }))
		if !wish.Create {
			t.omitZoneSteps(parts)
			continue
		}
		first := parts[0]
		networks, err := t.networksOf(parts, wish)
		if err != nil {
			return err
		}
		t.created[first.zoneName()] = t.createZone(first, networks)
		name := first.state.Zone.Name
		t.omit(first.spec, name, "is created with no look at whether it exists; if it does, import it first")
		if !wish.Private {
			t.omit(first.spec, name, "needs a delegation to its name_servers, which is left out")
		}
	}
	return nil
}

// omitZoneSteps tells of the steps that depend on what an existing zone has already.
func (t *terraform) omitZoneSteps(parts []*part) {
	for _, p := range parts {
		zone := p.state.Zone
		if len(zone.Networks) > 0 || zone.ClusterNetwork {
			t.omit(p.spec, p.spec.Name, "needs its private zone attached to its network, which is left out")
		}
		if p.spec.Zone.DelegateFrom != "" && !p.isReverse && !zone.Private {
			t.omit(p.spec, p.spec.Name, "needs its zone delegated, which is left out")
		}
	}
}

// network has the expression for a network's id, and its region if it has one.
type network struct{ id, region string }

// networksOf returns those of a new zone. A private one needs some, and on Route 53 would be public without.
func (t *terraform) networksOf(parts []*part, wish desired.ZoneWish) ([]network, error) {
	const gceURL = "https://www.googleapis.com/compute/v1/"
	first := parts[0]
	isRoute53 := first.store.scheme == providerurl.Route53
	var networks []network
	for _, given := range wish.Networks {
		switch {
		case isRoute53 == strings.HasPrefix(given.ID, "projects/"):
			return nil, fmt.Errorf("%s: a zone on %s cannot be attached to %s", first.spec.Source, first.store.scheme, given)
		case isRoute53:
			networks = append(networks, network{quote(given.ID), given.Region})
		default:
			networks = append(networks, network{id: quote(gceURL + given.ID)})
		}
	}
	for _, p := range lists.Filter(parts, func(p *part) bool { return p.state.Zone.ClusterNetwork }) {
		switch cloud := p.spec.Cloud; {
		case isRoute53 != (cloud.Name == "aws"):
			return nil, fmt.Errorf("%s: a zone on %s cannot be attached to a network on %s", p.spec.Source, p.store.scheme, cloud.Name)
		case isRoute53:
			networks = append(networks, network{t.clusterVPC(p.spec), p.spec.AWSRegion()})
		default:
			networks = append(networks, network{id: quote(gceURL + "projects/" + cloud.Project + "/global/networks/" + gceName(p.spec))})
		}
	}
	if wish.Private && len(networks) == 0 {
		return nil, fmt.Errorf("%s: the private zone %s needs a network to be created on; list one in spec.zone.networks",
			first.spec.Source, first.state.Zone.Name)
	}
	return networks, nil
}

// createZone returns the expression by which records name the new zone.
func (t *terraform) createZone(p *part, networks []network) string {
	zone := p.zoneName()
	if p.store.scheme == providerurl.Route53 {
		return t.declare(thing{"aws_route53_zone", fmt.Sprint(zone)}, zone.name, func(b body) {
			t.useLogin(b, p.store.login, p.spec)
			b.text("name", zone.name)
			for _, network := range networks {
				vpc := b.block("vpc")
				vpc.code("vpc_id", "%s", network.id)
				vpc.text("vpc_region", network.region)
			}
		}) + ".zone_id"
	}
	return t.declare(thing{"google_dns_managed_zone", fmt.Sprint(zone)}, zone.name, func(b body) {
		visibility := observe.Visibility(zone.private)
		// A resource name starts with a letter, has no underscore, and is unique in its project.
		readable := strings.NewReplacer(".", "-", "_", "-").Replace(zone.name)
		b.text("project", p.store.project)
		b.text("name", fmt.Sprintf("%s-%.46s-%.4x", visibility, readable, sha256.Sum256([]byte(zone.name))))
		b.text("dns_name", zone.name+".")
		b.text("visibility", visibility)
		if zone.private {
			config := b.block("private_visibility_config")
			for _, network := range networks {
				config.block("networks").code("network_url", "%s", network.id)
			}
		}
	}) + ".name"
}
