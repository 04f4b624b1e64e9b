// Package serving works out which names a CoreDNS answers, and from where, by its Corefile. It tells
// what a new server block would take away from the others, and which of a zone's names never reach
// the zone's file. The zone-file and the Kubernetes provider both go by it.
//
// CoreDNS gives a query to the block with the longest zone that holds its name, among those that listen
// where it arrived. Within the block the plugins go in a fixed order, whatever the order of their lines.
package serving

import (
	"cmp"
	"fmt"
	"path"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/text/zonetext"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// CoreDNS is one server's configuration, now and after a run.
type CoreDNS struct {
	Before, After corefile.Config
	// Disk has the hosts files and zone files that the configuration names.
	Disk corefile.Disk
	// Parsed, if not nil, lets the reviews of many zones share the files of the zones above them.
	Parsed *ParsedZones
	// Listed, if not nil, lets them share the listings of directories.
	Listed *Directories
}

// ParsedZones are zone files as they were first read. The zero value is ready.
type ParsedZones = memo.Map[ZoneFile, *zonetext.Zone]

// File is the one that a zone is stored in. It need not exist yet.
type File struct {
	// Path is absolute, and as CoreDNS sees it.
	Path string
	// Resolve gives the same result for all of CoreDNS's paths to one file or directory.
	Resolve func(path string) string
}

// Review judges the zone of a query, which is stored in this file.
func (c CoreDNS) Review(query dnsprovider.ServingQuery, file File) dnsprovider.ServingReview {
	r := reviewer{
		disk: c.Disk, parsed: cmp.Or(c.Parsed, &ParsedZones{}), listed: cmp.Or(c.Listed, &Directories{}),
		dir: path.Dir(c.Before.Files[0].Path), file: file,
		zone: query.Zone.Name, nameServers: query.NameServers, isDeleted: query.IsDeleted,
		before: routerFor(c.Before, query.Zone.Name), after: routerFor(c.After, query.Zone.Name),
		taker: "the new block",
	}
	if r.isDeleted {
		r.findReturning()
		r.warnOfUnreadParts(c.Before)
		return dnsprovider.ServingReview{Handovers: r.review.Handovers, Dependents: r.dependentsIn(c.After)}
	}
	r.findDisplaced(c.Before)
	r.findHidden(query.Sets)
	return r.review
}

// ZoneFiles returns the zones that a configuration serves from files, in its order.
func ZoneFiles(config corefile.Config, disk corefile.Disk) []ZoneFile {
	r := reviewer{disk: disk, listed: &Directories{}, dir: path.Dir(config.Files[0].Path)}
	var files []ZoneFile
	for _, server := range config.Servers {
		files = append(files, r.filesOf(server)...)
	}
	return files
}

type reviewer struct {
	disk   corefile.Disk
	parsed *ParsedZones
	listed *Directories
	// dir is the Corefile's directory, which is taken for CoreDNS's working directory too.
	dir         string
	zone        string
	nameServers []string
	file        File
	isDeleted   bool
	// taker is what takes names from the others, for messages.
	taker         string
	before, after router
	review        dnsprovider.ServingReview
}

// pathIn returns the path of a file that one of a block's plugins names.
func (r *reviewer) pathIn(server corefile.Server, name string) string {
	dir := r.dir
	if root := server.Arguments("root"); len(root) > 0 {
		dir = corefile.Absolute(dir, root[0])
	}
	return corefile.Absolute(dir, name)
}

// blockName stands for a block in messages.
func blockName(server corefile.Server) string {
	if server.Line == 0 {
		return server.File
	}
	return fmt.Sprintf("the block for %s (%s)", server.Keys[0], server.Place)
}
