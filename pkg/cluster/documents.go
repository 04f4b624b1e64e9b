package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/inputlimit"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
)

const (
	clusterDNSVersion = "dnsctl/v1alpha1"
	// maxAliased bounds what YAML aliases may add to the input, in nodes and bytes of text.
	maxAliased = 4 << 20
)

// collection sorts documents by the cluster that they belong to.
type collection struct {
	reader   yamldoc.Reader
	names    []string
	clusters map[string]*documents
	groups   map[string][]instanceGroup
	others   otherDocuments
}

// documents are those of one cluster name.
type documents struct {
	kops *kopsCluster
	dns  []yamldoc.Field
}

func newCollection() *collection {
	return &collection{
		reader:   yamldoc.Reader{Report: &yamldoc.Report{}, MaxAliased: maxAliased, IsForeign: isForeign},
		clusters: map[string]*documents{},
		groups:   map[string][]instanceGroup{},
	}
}

// addFile returns an error only for a limit, past which nothing more is read.
func (c *collection) addFile(f File) error {
	for document, err := range c.reader.Documents(f.Name, f.Content) {
		if err != nil {
			return err
		}
		if !c.add(document) {
			c.reader.Release()
		}
		if err := c.checkCount(f); err != nil {
			return err
		}
	}
	return nil
}

func (c *collection) checkCount(last File) error {
	if len(c.names) > inputlimit.Clusters {
		return fmt.Errorf("%s: %w", last.Name, inputlimit.ErrClusters)
	}
	return nil
}

func kopsVersions() []string {
	return []string{"kops.k8s.io/v1alpha2", "kops.k8s.io/v1alpha3", "kops/v1alpha2"}
}

// isForeign reports whether a document is certainly another tool's, and holds none of kops's or dnsctl's.
func isForeign(document yamldoc.Field) bool {
	document = quietly(document)
	version, kind := document.Header("apiVersion"), document.Header("kind")
	if kind == "" {
		return isInstallConfig(document, version, kind) || isAgentConfig(document, version, kind) ||
			isTalosMachineConfig(document, kind) || hasNoHeader(document)
	}
	group, _, _ := strings.Cut(strings.ToLower(version), "/")
	hasOtherGroup := !slices.Contains([]string{"", "dnsctl", "kops", "kops.k8s.io"}, group)
	return hasOtherGroup && kind != "List" && !strings.EqualFold(kind, "ClusterDNS")
}

// hasNoHeader reports a document, such as a Helm chart's values, of which no key may be a misread kind or version.
func hasNoHeader(document yamldoc.Field) bool {
	if !document.IsMapping() {
		return false
	}
	for e := range document.Entries() {
		if key := strings.ToLower(e.Name()); strings.Contains(key, "kind") || strings.Contains(key, "version") {
			return false
		}
	}
	return true
}

// add returns false if nothing of the document is kept.
func (c *collection) add(document yamldoc.Field) (mayKeep bool) {
	// kops get -o json prints an array.
	if document.IsList() {
		return c.addItems(document)
	}
	if !document.IsMapping() {
		return false
	}
	version, kind := document.Header("apiVersion"), document.Header("kind")
	group, _, _ := strings.Cut(strings.ToLower(version), "/")
	isKops := group == "kops" || group == "kops.k8s.io"
	switch {
	case kind == "List":
		return c.addItems(document.Get("items"))
	case group == "dnsctl" || strings.EqualFold(kind, "ClusterDNS"):
		if expect(document.Get("apiVersion"), clusterDNSVersion) && expect(document.Get("kind"), "ClusterDNS") {
			named := c.named(document)
			named.dns = append(named.dns, document)
		}
	case isKops && kind == "":
		document.Get("kind").Fail("a value is missing")
	case (isKops || version == "") && (strings.EqualFold(kind, "Cluster") || strings.EqualFold(kind, "InstanceGroup")):
		if expect(document.Get("apiVersion"), kopsVersions()...) && expect(document.Get("kind"), "Cluster", "InstanceGroup") {
			c.addKops(document, kind, strings.HasSuffix(version, "v1alpha3"))
		}
	default:
		return c.others.add(document)
	}
	return true
}

func (c *collection) addItems(list yamldoc.Field) (mayKeep bool) {
	for _, item := range list.List() {
		if len(c.names) <= inputlimit.Clusters {
			item.Path = ""
			mayKeep = c.add(item) || mayKeep
		}
	}
	return mayKeep
}

func expect(f yamldoc.Field, values ...string) bool {
	ok := slices.Contains(values, f.Text())
	if !ok {
		f.Fail("expected %s, found %.100q", strings.Join(values, " or "), f.Text())
	}
	return ok
}

func (c *collection) named(document yamldoc.Field) *documents {
	name := yamldoc.Required(document.Get("metadata.name"), dnsname.Parse)
	if name == "" {
		return &documents{}
	}
	return c.documentsOf(name)
}

func (c *collection) documentsOf(name string) *documents {
	if c.clusters[name] == nil {
		c.names = append(c.names, name)
		c.clusters[name] = &documents{}
	}
	return c.clusters[name]
}

func (c *collection) addKops(document yamldoc.Field, kind string, v1alpha3 bool) {
	if kind == "InstanceGroup" {
		cluster := labelledCluster(document)
		c.groups[cluster] = append(c.groups[cluster], readInstanceGroup(document))
		return
	}
	c.named(document).setKops(&kopsCluster{document: document, v1alpha3: v1alpha3})
}

func (d *documents) setKops(kops *kopsCluster) {
	if d.kops != nil {
		kops.document.Get("metadata.name").Fail("this Cluster is also defined at %s", d.kops.document.Place())
		return
	}
	d.kops = kops
}

// contents returns the clusters of kops and ClusterDNS documents, and then the other installers'.
func (c *collection) contents(in Input) Contents {
	// An input of which a part could not be read may well have a ClusterDNS there.
	othersCount := in.AllKinds || len(c.names) == 0 && c.reader.Report.Err() == nil
	others := newCatalogue(c.others.describe(), c.reader.Report)

	var contents Contents
	places := map[string]string{}
	for _, name := range c.names {
		for _, spec := range c.clusters[name].merge(name, c.groups[name], others) {
			contents.Specs = append(contents.Specs, spec)
			places[name] = spec.Source
		}
		// Parsed documents take several times the memory of their specs, so they go as the specs come.
		delete(c.clusters, name)
	}
	if othersCount {
		contents.Specs = append(contents.Specs, others.remaining(in, places)...)
	}
	contents.PassedOver = others.passedOver(in.BaseDomain)
	contents.Warnings = c.reader.Report.Warnings
	return contents
}

// merge lays each ClusterDNS over the kops Cluster, the document that it names, or the defaults.
func (d *documents) merge(name string, groups []instanceGroup, others *catalogue) []Spec {
	var kops Spec
	if d.kops != nil {
		kops = d.kops.spec(name, groups)
	}
	if len(d.dns) == 0 {
		return []Spec{kops}
	}

	var specs []Spec
	places := map[bool]string{}
	for _, document := range d.dns {
		from := document.Get("spec.from")
		if from.Present() && d.kops != nil {
			from.Fail("this ClusterDNS already adds to the kops Cluster at %s", d.kops.document.Place())
			continue
		}
		base := others.claim(from, name)
		private := document.Get("spec.zone.private").Boolean(base != nil && base.spec.Zone.Private)
		if other, taken := places[private]; taken {
			document.Get("metadata.name").Fail(
				"this ClusterDNS is also defined at %s; for a split horizon, give one of the two spec.zone.private: true", other)
			continue
		}
		places[private] = document.Place()
		if base != nil {
			specs = append(specs, base.under(document, name))
			continue
		}

		spec := defaults(name, document.Place())
		spec.Cloud, spec.Zone.Networks = kops.Cloud, kops.Zone.Networks
		if d.kops != nil && (len(d.dns) == 1 || private == kops.Zone.Private) {
			spec = kops
		}
		specs = append(specs, overlay(spec, document))
	}
	return specs
}
