package serving

import (
	"fmt"
	"path"
	"slices"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// dependentsIn returns the blocks that name the file of a deleted zone. Without it they answer SERVFAIL, or
// keep CoreDNS from starting.
func (r *reviewer) dependentsIn(after corefile.Config) []dnsprovider.Obstacle {
	var dependents []dnsprovider.Obstacle
	for _, server := range after.Servers {
		if slices.ContainsFunc(r.filesNamedIn(server), func(file string) bool { return r.isOwn(ZoneFile{r.zone, file}) }) {
			dependents = append(dependents, dnsprovider.Obstacle{
				Name:    r.zone,
				Message: fmt.Sprintf("%s names its file, and would fail without it", blockName(server)),
				Fix:     "take the file out of that block, or remove the block, and run this again",
			})
		}
	}
	return dependents
}

func (r *reviewer) filesNamedIn(server corefile.Server) (files []string) {
	for _, plugin := range server.Plugins {
		if (plugin.Name == "file" || plugin.Name == "sign") && len(plugin.Arguments) > 0 {
			files = append(files, r.pathIn(server, plugin.Arguments[0]))
		}
	}
	return files
}

// FileUsers spares the deletions of many zones from each going through all blocks for dependents.
type FileUsers struct {
	servers []corefile.Server
	resolve func(path string) string
	// These have the places of the blocks that name a file, by where it leads and by its base name.
	byTarget, byBase map[string][]int
}

// NewFileUsers returns one that is safe for concurrent use. resolve is as in File.
func NewFileUsers(config corefile.Config, resolve func(path string) string) *FileUsers {
	u := &FileUsers{config.Servers, resolve, map[string][]int{}, map[string][]int{}}
	r := reviewer{dir: path.Dir(config.Files[0].Path)}
	for i, server := range config.Servers {
		for _, file := range r.filesNamedIn(server) {
			target, base := resolve(file), path.Base(file)
			u.byTarget[target] = append(u.byTarget[target], i)
			u.byBase[base] = append(u.byBase[base], i)
		}
	}
	return u
}

// Others returns the blocks that may name a zone's file by one of these paths, but for the zone's marked one in the
// Corefile of that name. The Review of its deletion needs no others in After.
func (u *FileUsers) Others(zone, corefileName string, paths ...string) []corefile.Server {
	var places []int
	for _, file := range paths {
		places = slices.Concat(places, u.byTarget[u.resolve(file)], u.byBase[path.Base(file)])
	}
	users := lists.Map(lists.SortedSet(places), func(i int) corefile.Server { return u.servers[i] })
	return lists.Filter(users, func(server corefile.Server) bool { return server.Label != zone || server.File != corefileName })
}
