package export

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Zone returns the clusters' records as zone-file lines, in a paragraph for each zone. Every line has
// its full name and its TTL, so that it means the same wherever it is pasted. No provider counts, so
// a host name is always a CNAME.
//
// Which reverse zones exist is not known, so PTR records have a paragraph for each /24 or /64.
func Zone(specs []cluster.Spec) (Result, error) {
	g, err := gather(specs, func(cluster.Spec) (forward, reverse store, err error) { return })
	if err != nil {
		return Result{}, err
	}
	for _, p := range g.parts {
		if p.state.Zone.Create {
			g.omit(p.spec, p.state.Zone.Name, "is to be created if it is missing: its SOA, its NS set and its delegation are left out")
		}
	}
	var forward, reverse []record
	for _, r := range g.records {
		if failsCheckNames(r) {
			g.omit(r.spec, r.Name, "is commented out: an underscore in a host name keeps BIND from loading the whole zone")
		}
		switch {
		case len(r.Target.Tags) > 0:
			g.omit(r.spec, r.Name, "is left out: the load balancer tagged %s is still to be looked up", r.Target.DescribeTags())
		case r.Target.LoadBalancer != "":
			g.omit(r.spec, r.Name, "is left out: the cluster's %s load balancer is still to be looked up", r.Target.LoadBalancer)
		case r.isReverse:
			reverse = append(reverse, r)
		default:
			forward = append(forward, r)
		}
	}
	slices.SortStableFunc(reverse, func(a, b record) int { return dnsname.Address(a.Name).Compare(dnsname.Address(b.Name)) })

	paragraphs := lists.Map(lists.GroupBy(slices.Concat(forward, reverse), heading), paragraph)
	omitted := g.omissions()
	if len(omitted) > 0 {
		paragraphs = append(paragraphs, omissionComments(";", omitted))
	}
	return Result{Text: strings.Join(paragraphs, "\n"), Omitted: omitted}, nil
}

// heading says which zone a record goes in.
func heading(r record) string {
	zone := r.state.Zone
	text := "In the " + observe.Visibility(zone.Private)
	switch {
	case r.isReverse:
		text += " reverse zone that holds " + reverseNetwork(r.Name)
	case zone.Name != "":
		text += " zone " + zone.Name
	case zone.ID != "":
		text += " zone with the id " + zone.ID
	default:
		text += " zone that holds " + anchor(r)
	}
	if len(zone.Networks) > 0 {
		text += ", on " + strings.Join(lists.Map(zone.Networks, dnsprovider.Network.String), " and ")
	}
	return text
}

// anchor returns the domain whose longest zone takes a record, where the spec names no zone. A name
// outside the cluster's goes by its own, since only there can it resolve.
func anchor(r record) string {
	if dnsname.Within(r.Name, r.spec.Name) {
		return r.spec.Name
	}
	return strings.TrimPrefix(r.Name, "*.")
}

// reverseNetwork returns the domain of the /24 or the /64 that a PTR record lies in.
func reverseNetwork(name string) string {
	hostLabels := 16
	if dnsname.Address(name).Is4() {
		hostLabels = 1
	}
	return strings.SplitN(name, ".", hostLabels+1)[hostLabels]
}

// failsCheckNames reports a set that BIND, by default, refuses in a primary zone.
func failsCheckNames(r record) bool {
	hasUnderscore := func(text string) bool { return strings.Contains(text, "_") }
	switch r.Type {
	case "A", "AAAA":
		return hasUnderscore(r.Name)
	case "SRV", "PTR":
		return slices.ContainsFunc(r.Target.Values, hasUnderscore)
	}
	return false
}

func paragraph(records []record) string {
	var text strings.Builder
	text.WriteString(comment(";", "%s:", heading(records[0])))
	// The values are escaped, and so hold no tab.
	columns := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	for _, r := range records {
		mark := ""
		if failsCheckNames(r) {
			mark = "; "
		}
		for _, value := range r.Target.Values {
			fmt.Fprintf(columns, "%s%s.\t%d\tIN\t%s\t%s\n", mark, r.Name, r.TTL, r.Type, rdata.RFC1035.Encode(r.Type, value))
		}
	}
	_ = columns.Flush() // A strings.Builder does not fail.
	return text.String()
}
