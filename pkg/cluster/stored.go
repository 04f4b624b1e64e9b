package cluster

import (
	"fmt"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
)

// Stored is one cluster's directory in a kops state store. Package statestore reads them.
type Stored struct {
	// Name is the directory's.
	Name string
	// Config holds the Cluster.
	Config File
	// Completed holds the Cluster with kops's defaults filled in. It is nil until kops update has run.
	Completed *File
	// InstanceGroups belong to this cluster, whatever their labels say.
	InstanceGroups []File
}

func (s Stored) size() int {
	size := len(s.Config.Content)
	if s.Completed != nil {
		size += len(s.Completed.Content)
	}
	for _, group := range s.InstanceGroups {
		size += len(group.Content)
	}
	return size
}

// addStored is stricter than addFile: to pass over a file here would make a live cluster look gone.
func (c *collection) addStored(stored Stored) error {
	name, err := dnsname.Parse(stored.Name)
	if err != nil {
		c.reader.Report.Fail(fmt.Errorf("%s: the directory is no cluster's: %w", stored.Config.Name, err))
		return nil
	}
	config, err := c.storedCluster(stored.Config, name)
	if config == nil {
		return err
	}
	if stored.Completed != nil {
		if config.completed, err = c.storedCluster(*stored.Completed, name); err != nil {
			return err
		}
	}
	for _, file := range stored.InstanceGroups {
		document, ok, err := c.storedDocument(file, "InstanceGroup")
		if err != nil {
			return err
		}
		if ok {
			c.groups[name] = append(c.groups[name], readInstanceGroup(document))
		}
	}
	c.documentsOf(name).setKops(config)
	return c.checkCount(stored.Config)
}

// storedCluster returns nil for a file whose fault is in the report.
func (c *collection) storedCluster(file File, name string) (*kopsCluster, error) {
	document, ok, err := c.storedDocument(file, "Cluster")
	if !ok {
		return nil, err
	}
	given := document.Get("metadata.name")
	if own := yamldoc.Optional(given, dnsname.Parse, name); own != name && own != "" {
		given.Fail("this is %s, in the directory of %s; if the directory is a copy, move it out of the store", own, name)
		return nil, nil
	}
	return &kopsCluster{document: document, v1alpha3: strings.HasSuffix(document.Header("apiVersion"), "v1alpha3")}, nil
}

// storedDocument returns a file's one document, which must be of this kind. Only a limit is an error.
func (c *collection) storedDocument(file File, kind string) (document yamldoc.Field, ok bool, err error) {
	count, faults := 0, len(c.reader.Report.Errors)
	for found, err := range c.reader.Documents(file.Name, file.Content) {
		if err != nil {
			return document, false, err
		}
		if found.Present() {
			document, count = found, count+1
		}
	}
	switch {
	case len(c.reader.Report.Errors) > faults:
	case count != 1 || !document.IsMapping():
		c.reader.Report.Fail(fmt.Errorf("%s: expected one kops %s, and nothing else", file.Name, kind))
	case !expect(document.Get("apiVersion"), kopsVersions()...) || !expect(document.Get("kind"), kind):
	case !document.Get("spec").IsMapping():
		document.Get("spec").Fail("expected a mapping; the file may be cut off")
	default:
		return document, true, nil
	}
	return document, false, nil
}
