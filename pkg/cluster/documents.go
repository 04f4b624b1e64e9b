package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

const (
	clusterDNSVersion = "dnsctl/v1alpha1"
	// maxAliased bounds what YAML aliases may add to the input, in nodes and bytes of text.
	maxAliased = 4 << 20
)

// collection sorts documents by the cluster that they belong to.
type collection struct {
	report   *report
	names    []string
	clusters map[string]*documents
	groups   map[string][]instanceGroup
	aliased  int
}

// documents are those of one cluster name.
type documents struct {
	kops *kopsCluster
	dns  []field
}

func newCollection() *collection {
	return &collection{report: &report{}, clusters: map[string]*documents{}, groups: map[string][]instanceGroup{}}
}

// addFile returns an error only for a limit, past which nothing more is read.
func (c *collection) addFile(f file) error {
	// Files that were joined with cat keep their byte-order marks, which the parser skips only at the start.
	decoder := yaml.NewDecoder(bytes.NewReader(bytes.ReplaceAll(f.content, []byte("\n\ufeff"), []byte("\n"))))
	sizes := map[*yaml.Node]int{}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			if !errors.Is(err, io.EOF) {
				c.report.fail(fmt.Errorf("%s: not valid YAML or JSON: %s", f.name, strings.TrimPrefix(err.Error(), "yaml: ")))
			}
			return nil
		}
		c.measure(&document, sizes)
		if c.aliased > maxAliased {
			return fmt.Errorf("%s:%d: YAML aliases expand past the limit of %d MiB", f.name, document.Line, maxAliased>>20)
		}
		for _, node := range document.Content {
			c.add(field{file: f.name, report: c.report}.child("", node))
		}
		if len(c.names) > maxClusters {
			return fmt.Errorf("%s: more than the limit of %d clusters in one run", f.name, maxClusters)
		}
	}
}

// measure returns a node's size with its aliases expanded, without expanding them.
func (c *collection) measure(node *yaml.Node, sizes map[*yaml.Node]int) int {
	if node.Kind == yaml.AliasNode {
		size, complete := sizes[node.Alias]
		if !complete { // The alias is inside its own anchor.
			size = maxAliased + 1
		}
		c.aliased = min(c.aliased+size, maxAliased+1)
		return size
	}
	size := 1 + len(node.Value)
	for _, child := range node.Content {
		size = min(size+c.measure(child, sizes), maxAliased+1)
	}
	if node.Anchor != "" {
		sizes[node] = size
	}
	return size
}

func (c *collection) add(document field) {
	if !document.present() || document.node.Kind == yaml.ScalarNode {
		return
	}
	// kops get -o json prints an array.
	if document.node.Kind == yaml.SequenceNode {
		c.addItems(document)
		return
	}
	version, kind := header(document, "apiVersion"), header(document, "kind")
	group, _, _ := strings.Cut(strings.ToLower(version), "/")
	isKops := group == "kops" || group == "kops.k8s.io"
	switch {
	case kind == "List":
		c.addItems(document.get("items"))
	case group == "dnsctl" || strings.EqualFold(kind, "ClusterDNS"):
		if expect(document.get("apiVersion"), clusterDNSVersion) && expect(document.get("kind"), "ClusterDNS") {
			named := c.named(document)
			named.dns = append(named.dns, document)
		}
	case isKops && kind == "":
		document.get("kind").fail("a value is missing")
	case (isKops || version == "") && (strings.EqualFold(kind, "Cluster") || strings.EqualFold(kind, "InstanceGroup")):
		if expect(document.get("apiVersion"), "kops.k8s.io/v1alpha2", "kops.k8s.io/v1alpha3", "kops/v1alpha2") &&
			expect(document.get("kind"), "Cluster", "InstanceGroup") {
			c.addKops(document, kind, strings.HasSuffix(version, "v1alpha3"))
		}
	}
}

func (c *collection) addItems(list field) {
	for _, item := range list.list() {
		if len(c.names) <= maxClusters {
			item.path = ""
			c.add(item)
		}
	}
}

// header reads apiVersion or kind from a document that may belong to another tool.
func header(document field, key string) string {
	value, given := "", false
	for _, e := range document.entries() {
		if e.key.at.Value != key || !e.value.present() {
			continue
		}
		if given {
			e.key.fail("given twice; is a --- missing between two documents?")
		}
		value, given = e.value.node.Value, !e.merged
	}
	return value
}

func expect(f field, values ...string) bool {
	ok := slices.Contains(values, f.text())
	if !ok {
		f.fail("expected %s, found %.100q", strings.Join(values, " or "), f.text())
	}
	return ok
}

func (c *collection) named(document field) *documents {
	name := required(document.get("metadata.name"), dnsname.Parse)
	if name == "" {
		return &documents{}
	}
	if c.clusters[name] == nil {
		c.names = append(c.names, name)
		c.clusters[name] = &documents{}
	}
	return c.clusters[name]
}

func (c *collection) addKops(document field, kind string, v1alpha3 bool) {
	if kind == "InstanceGroup" {
		cluster, group := readInstanceGroup(document)
		c.groups[cluster] = append(c.groups[cluster], group)
		return
	}
	named := c.named(document)
	if named.kops != nil {
		document.get("metadata.name").fail("this Cluster is also defined at %s", named.kops.document.place())
		return
	}
	named.kops = &kopsCluster{document, v1alpha3}
}

func (c *collection) specs() []Spec {
	var specs []Spec
	for _, name := range c.names {
		specs = append(specs, c.clusters[name].merge(name, c.groups[name])...)
	}
	return specs
}

// merge lays each ClusterDNS over the kops Cluster or the defaults.
func (d *documents) merge(name string, groups []instanceGroup) []Spec {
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
		private := document.get("spec.zone.private").boolean(false)
		if other, taken := places[private]; taken {
			document.get("metadata.name").fail(
				"this ClusterDNS is also defined at %s; for a split horizon, give one of the two spec.zone.private: true", other)
			continue
		}
		places[private] = document.place()

		spec := defaults(name, document.place())
		spec.Cloud, spec.Zone.Networks = kops.Cloud, kops.Zone.Networks
		if d.kops != nil && (len(d.dns) == 1 || private == kops.Zone.Private) {
			spec = kops
		}
		specs = append(specs, overlay(spec, document))
	}
	return specs
}
