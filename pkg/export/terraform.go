package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/internal/util/cancellable"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
)

// recordsPerWrite makes a write of about 60 KB.
const recordsPerWrite = 250

// Terraform returns the clusters' tasks as one file of a Terraform or OpenTofu module. Each spec's
// Provider, or else its cloud's, must be Route 53 or Cloud DNS; connect.Session.WithProviders fills that in
// as the command does. Zones and load balancers are data sources, unless the spec gives their ids.
//
// The module around it configures the providers aws and google. Only a URL with a profile or a role
// gets a provider block of its own.
func Terraform(specs []cluster.Spec) (Result, error) {
	var text strings.Builder
	omitted, err := WriteTerraform(context.Background(), &text, specs)
	return Result{Text: text.String(), Omitted: omitted}, err
}

// WriteTerraform is Terraform for a fleet whose text is too large to hold. It writes nothing if the specs
// are at fault. If the context ends or a write fails, what it has written is incomplete.
func WriteTerraform(ctx context.Context, w io.Writer, specs []cluster.Spec) ([]Omission, error) {
	t, err := cancellable.Run(ctx, func() (*terraform, error) { return prepareTerraform(specs) })
	if err != nil {
		return nil, err
	}
	for records := range slices.Chunk(t.records, recordsPerWrite) {
		for _, r := range records {
			t.writeRecord(r)
		}
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if err := t.flush(w); err != nil {
			return nil, err
		}
	}
	t.writeCatalogues()
	omitted := t.omissions()
	t.addParagraph([]byte(omissionComments("#", omitted)))
	return omitted, t.flush(w)
}

// prepareTerraform takes all the steps that can find a fault.
func prepareTerraform(specs []cluster.Spec) (*terraform, error) {
	g, err := gather(specs, cloudStores)
	if err != nil {
		return nil, err
	}
	t := &terraform{gathering: g, module: newModule()}
	t.records = lists.Filter(t.records, t.isWritable)
	if t.aliased, err = t.fitAliases(); err != nil {
		return nil, err
	}
	if err := t.createZones(); err != nil {
		return nil, err
	}
	// An alias may have to wait for a record that comes later, so all are named first.
	for _, r := range t.records {
		t.label(r.thing(), r.hint())
	}
	return t, nil
}

// terraform is one export as it is written.
type terraform struct {
	*gathering
	*module
	// created has the address of each zone that the export creates.
	created    map[zoneName]string
	catalogues []*catalogue
	// aliased has the record that each alias has to wait for.
	aliased map[thing]*record
}

func cloudStores(spec cluster.Spec) (forward, reverse store, err error) {
	const wanted = "Terraform is written for route53 or clouddns://PROJECT"
	url := cmp.Or(spec.Provider, spec.DefaultProvider())
	if url == "" {
		return store{}, store{}, fmt.Errorf("%s: %s, and %s has no provider", spec.Source, wanted, spec.Name)
	}
	forward, err = storeAt(url)
	if err == nil && !forward.isCloud() {
		err = fmt.Errorf("%s, and the provider of %s is %s", wanted, spec.Name, forward.scheme)
	}
	reverse = forward
	if err == nil && spec.ReverseProvider != "" && spec.ReverseProvider != "same" {
		reverse, err = storeAt(spec.ReverseProvider)
	}
	if err == nil && spec.CloudURL != "" {
		_, err = providerurl.ParseCloud(spec.CloudURL)
	}
	if err != nil {
		return store{}, store{}, fmt.Errorf("%s: %w", spec.Source, err)
	}
	return forward, reverse, nil
}

func storeAt(text string) (store, error) {
	url, err := providerurl.Parse(text)
	return store{scheme: url.Scheme, project: url.Place, login: url.Login()}, err
}

func (s store) isCloud() bool {
	return s.scheme == providerurl.Route53 || s.scheme == providerurl.CloudDNS
}

// isWritable notes why a record cannot be written as Terraform, if that is so.
func (t *terraform) isWritable(r record) bool {
	reason := whyNotFound(r)
	if !r.store.isCloud() {
		reason = "its reverse zone is at " + r.store.scheme
	}
	if reason != "" {
		t.omit(r.spec, r.Name, "is left out: %s", reason)
	}
	return reason == ""
}

func (r record) thing() thing {
	kind := "google_dns_record_set"
	if r.store.scheme == providerurl.Route53 {
		kind = "aws_route53_record"
	}
	zone := r.state.Zone
	return thing{kind, fmt.Sprintf("%q", []any{r.store, zone.ID, zone.Name, fmt.Sprint(zone.Private, zone.Networks), r.Name, r.Type})}
}

// hint gives a record the label that kops does, so that one can take the other's place in a state.
func (r record) hint() string {
	if r.Type == "A" || r.Type == "CNAME" {
		return r.Name
	}
	return r.Name + "-" + r.Type
}

func (t *terraform) writeRecord(r record) {
	resource := r.thing()
	t.write(resource.kind, t.labels[resource], func(b body) {
		if r.store.scheme == providerurl.Route53 {
			t.route53Record(b, r, t.aliased[resource])
		} else {
			t.cloudDNSRecord(b, r)
		}
	})
}

func (t *terraform) route53Record(b body, r record, aliased *record) {
	zone := t.zoneOf(b, r)
	t.useLogin(b, r.store.login, r.spec)
	b.code("zone_id", "%s", zone)
	b.text("name", r.Name)
	b.text("type", r.Type)
	if r.isAlias() {
		host, zoneID := t.aliasTarget(r)
		alias := b.block("alias")
		alias.code("name", "%s", host)
		alias.code("zone_id", "%s", zoneID)
		alias.code("evaluate_target_health", "false")
		if aliased != nil {
			b.code("depends_on", "[aws_route53_record.%s]", t.labels[aliased.thing()])
		}
		return
	}
	b.code("ttl", "%d", r.TTL)
	b.code("records", "%s", t.values(r, func(value string) string {
		text := rdata.Route53.Encode(r.Type, value)
		if r.Type != "TXT" {
			return text
		}
		// The provider adds the outer quotes itself. It drops an empty value, which two empty pieces spell as well.
		return cmp.Or(text[1:len(text)-1], `" "`)
	}))
}

func (t *terraform) cloudDNSRecord(b body, r record) {
	if t.created[r.zoneName()] == "" {
		t.omit(r.spec, r.thing().kind,
			"overwrites a set that exists, though its plan shows a new one; first see with dnsctl plan that the names are free")
	}
	zone := t.zoneOf(b, r)
	b.text("project", r.store.project)
	b.code("managed_zone", "%s", zone)
	b.text("name", r.Name+".")
	b.text("type", r.Type)
	b.code("ttl", "%d", r.TTL)
	b.code("rrdatas", "%s", t.values(r, func(value string) string { return rdata.RFC1035.Encode(r.Type, value) }))
}

// values returns the expression for a set that is no alias.
func (t *terraform) values(r record, encode func(string) string) string {
	switch {
	case len(r.Target.Values) > 0:
		return quoteAll(lists.Map(r.Target.Values, encode))
	case r.Type == "CNAME":
		return fmt.Sprintf(`["${%s.dns_name}."]`, t.awsBalancer(r))
	}
	return t.gceAddresses(r)
}

// useLogin points a block at an AWS provider with this profile or role. With neither, the module's own will do.
func (t *terraform) useLogin(b body, login providerurl.Login, spec cluster.Spec) {
	if login == (providerurl.Login{}) {
		return
	}
	role := login.Role[strings.LastIndex(login.Role, "/")+1:]
	alias, isNew := t.label(thing{"aws", fmt.Sprintf("%q", login)}, "dnsctl_"+cmp.Or(role, login.Profile))
	b.code("provider", "aws.%s", alias)
	if !isNew {
		return
	}
	t.add(func(provider body) {
		// Only Route 53's URL has the option, and it was parsed before.
		url, _ := providerurl.Parse(spec.Provider)
		provider.text("alias", alias)
		provider.text("profile", login.Profile)
		provider.text("region", cmp.Or(spec.AWSRegion(), url.Options["region"]))
		if login.Role != "" {
			assumed := provider.block("assume_role")
			assumed.text("role_arn", login.Role)
			assumed.text("external_id", login.ExternalID)
		}
	}, "provider", "aws")
}
