package cluster

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/inputlimit"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// catalogue decides which of the other installers' clusters count.
type catalogue struct {
	all   []*description
	index map[reference][]*description
	// report is the run's. It gets the faults of the clusters that count.
	report *yamldoc.Report
}

// reference is what a spec.from may say of a cluster, and the cluster's own DNS name. Either name may be left out.
type reference struct{ kind, name, dnsName string }

func newCatalogue(all []*description, report *yamldoc.Report) *catalogue {
	c := &catalogue{all: all, index: map[reference][]*description{}, report: report}
	for _, d := range lists.Filter(all, func(d *description) bool { return !d.isPatch }) {
		installer := d.spec.Installer
		names := []string{"", installer.Name, d.name}
		if d.namespace != "" {
			names = append(names, d.namespace+"/"+installer.Name)
		}
		for _, name := range lists.SortedSet(names) {
			for _, dnsName := range lists.SortedSet([]string{"", d.name}) {
				key := reference{installer.Kind, name, dnsName}
				c.index[key] = append(c.index[key], d)
			}
		}
	}
	return c
}

// claim returns the cluster that a ClusterDNS of this name is laid over. It is nil if there is no
// spec.from, or the fault is in the report.
func (c *catalogue) claim(from yamldoc.Field, name string) *description {
	if !from.Present() {
		return nil
	}
	from.Only("kind", "name")
	kind := yamldoc.Required(from.Get("kind"), parseInstallerKind)
	short := shortName(from.Get("name"))
	if kind == "" {
		return nil
	}
	// Short names repeat, as kubeadm's default does. The ClusterDNS's own name may tell which is meant.
	matches := c.index[reference{kind, short, name}]
	if len(matches) == 0 {
		matches = c.index[reference{kind, short, ""}]
	}
	switch {
	case len(matches) == 0:
		c.explainNoMatch(from, kind)
	case len(matches) > 1:
		from.Fail("this fits the clusters at %s and at %s; give a name that only one has, as NAMESPACE/NAME for Cluster API",
			matches[0].spec.Source, matches[1].spec.Source)
	case matches[0].name != "" && matches[0].name != name:
		from.Fail("the cluster at %s is %s, so this ClusterDNS must have that name", matches[0].spec.Source, matches[0].name)
	default:
		c.use(matches[0])
		return matches[0]
	}
	return nil
}

func (c *catalogue) explainNoMatch(from yamldoc.Field, kind string) {
	ofKind := c.index[reference{kind: kind}]
	if len(ofKind) == 0 {
		from.Fail("the input has no %s cluster; give its files too", kind)
		return
	}
	from.Fail("no %s cluster in the input has this name; the first is at %s", kind, ofKind[0].spec.Source)
	if fault := ofKind[0].nameFault; fault != nil {
		c.report.Fail(fault)
	}
}

func parseInstallerKind(text string) (string, error) {
	if kind := lists.Find(installerKinds(), func(kind string) bool { return strings.EqualFold(kind, text) }); kind != nil {
		return *kind, nil
	}
	return "", yamldoc.NotOneOf(text, installerKinds())
}

func (c *catalogue) use(d *description) {
	if !d.isUsed {
		c.report.Include(d.report)
	}
	d.isUsed = true
}

// remaining returns the clusters that no ClusterDNS names. places has where each of the run's clusters is, and gains these.
func (c *catalogue) remaining(in Input, places map[string]string) []Spec {
	var specs []Spec
	for _, d := range lists.Filter(c.all, func(d *description) bool { return !d.isUsed }) {
		c.use(d)
		if d.isPatch || d.report.Err() != nil {
			continue
		}
		name, err := d.nameIn(in.BaseDomain)
		if err != nil && in.KubeletOnly {
			short, _ := dnsname.Parse(d.spec.Installer.Name)
			name, err = cmp.Or(short, "kubernetes"), nil
		}
		switch {
		case err != nil:
			c.report.Fail(err)
		case places[name] != "":
			c.report.Fail(fmt.Errorf("%s: %s is also defined at %s; only a ClusterDNS with spec.from can add to it",
				d.spec.Source, name, places[name]))
		case len(places) >= inputlimit.Clusters:
			c.report.Fail(fmt.Errorf("%s: %w", d.document.File(), inputlimit.ErrClusters))
			return nil
		default:
			places[name] = d.spec.Source
			spec := d.alone(name)
			if !in.KubeletOnly {
				d.review(spec, d.document.ReportingTo(c.report))
			}
			specs = append(specs, spec)
		}
	}
	return specs
}

func (c *catalogue) passedOver(baseDomain string) []PassedOver {
	var passed []PassedOver
	for _, d := range lists.Filter(c.all, func(d *description) bool { return !d.isUsed && !d.isPatch }) {
		name, err := d.nameIn(baseDomain)
		spec := Spec{Name: name, Source: d.spec.Source, Installer: d.spec.Installer, NameOnly: true}
		if err == nil && d.report.Err() == nil {
			spec = d.alone(name)
		}
		passed = append(passed, PassedOver{Spec: spec, Err: err})
	}
	return passed
}
