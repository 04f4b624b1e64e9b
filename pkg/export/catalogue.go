package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// catalogue is the local values by which Terraform picks among a store's zones of one visibility, as
// dnsctl does when it runs. Several zones of the chosen name are an error there too.
type catalogue struct {
	*part
	// name starts the names of the values.
	name string
	// domains are those whose longest zone is wanted.
	domains []string
}

func (t *terraform) catalogueOf(r record) *catalogue {
	private := r.state.Zone.Private
	for _, c := range t.catalogues {
		if c.store == r.store && c.state.Zone.Private == private {
			return c
		}
	}
	name, _ := t.label(thing{"local", fmt.Sprint(r.store, private)}, "dnsctl_"+observe.Visibility(private))
	c := &catalogue{part: r.part, name: name}
	t.catalogues = append(t.catalogues, c)
	return c
}

func (c *catalogue) named(zone string) string {
	return fmt.Sprintf("one(local.%s_zones[%s])", c.name, quote(zone))
}

func (c *catalogue) longest(record body, domain string, mayBeMissing bool) string {
	c.domains = append(c.domains, domain)
	if mayBeMissing {
		record.code("count", "min(1, length(local.%s_zones_holding[%s]))", c.name, quote(domain))
	}
	return fmt.Sprintf("local.%s_zone_of[%s]", c.name, quote(domain))
}

func (t *terraform) writeCatalogues() {
	for _, c := range t.catalogues {
		t.add(func(b body) {
			b.code(c.name+"_zones", "%s", t.withCreated(c, t.existingZones(c)))
			if len(c.domains) == 0 {
				return
			}
			b.code(c.name+"_zones_holding", `{
				for domain in %s :
				domain => [for name in keys(local.%s_zones) : name if endswith(".${domain}", ".${name}")]
			}`, quoteAll(lists.SortedSet(c.domains)), c.name)
			b.comment("The longest of them. A domain that no zone holds has no entry.")
			b.code(c.name+"_zone_of", `{
				for domain, names in local.%[1]s_zones_holding : domain => one(flatten([
					for name in names : local.%[1]s_zones[name] if length(name) == max([for other in names : length(other)]...)
				])) if length(names) > 0
			}`, c.name)
		}, "locals")
	}
}

// existingZones returns the expression for a map from each name to the zones that have it.
func (t *terraform) existingZones(c *catalogue) string {
	identity, private := fmt.Sprint(c.store), c.state.Zone.Private
	if c.store.scheme == providerurl.CloudDNS {
		all := t.declare(thing{"data.google_dns_managed_zones", identity}, c.store.project, func(b body) {
			b.text("project", c.store.project)
		})
		return fmt.Sprintf(`{
			for zone in %s.managed_zones :
			trimsuffix(zone.dns_name, ".") => zone.name... if zone.visibility %s "private"
		}`, all, map[bool]string{true: "==", false: "!="}[private])
	}

	ids := t.declare(thing{"data.aws_route53_zones", identity}, "dnsctl", func(b body) { t.useLogin(b, c.store.login, c.spec) })
	all := t.declare(thing{"data.aws_route53_zone", identity}, "dnsctl", func(b body) {
		b.code("for_each", "toset(%s.ids)", ids)
		t.useLogin(b, c.store.login, c.spec)
		b.code("zone_id", "each.key")
	})
	return fmt.Sprintf(`{
		for zone in %s :
		zone.name => zone.zone_id... if zone.private_zone == %t
	}`, all, private)
}

// withCreated adds the zones that the export creates, which no listing has before the first apply.
func (t *terraform) withCreated(c *catalogue, existing string) string {
	var entries []string
	for zone, reference := range t.created {
		if zone.store == c.store && zone.private == c.state.Zone.Private {
			entries = append(entries, fmt.Sprintf("%s = [%s]\n", quote(zone.name), reference))
		}
	}
	if len(entries) == 0 {
		return existing
	}
	slices.Sort(entries)
	return fmt.Sprintf("merge(%s, {\n%s})", existing, strings.Join(entries, ""))
}
