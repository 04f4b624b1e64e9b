package serving

import (
	"fmt"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// dependentsIn returns the blocks that name the file of a deleted zone. Without it they answer SERVFAIL, or
// keep CoreDNS from starting.
func (r *reviewer) dependentsIn(after corefile.Config) []dnsprovider.Obstacle {
	var dependents []dnsprovider.Obstacle
	for _, server := range after.Servers {
		for _, plugin := range server.Plugins {
			if plugin.Name != "file" && plugin.Name != "sign" || len(plugin.Arguments) == 0 {
				continue
			}
			if r.isOwn(ZoneFile{r.zone, r.pathIn(server, plugin.Arguments[0])}) {
				dependents = append(dependents, dnsprovider.Obstacle{
					Name:    r.zone,
					Message: fmt.Sprintf("%s names its file, and would fail without it", blockName(server)),
					Fix:     "take the file out of that block, or remove the block, and run this again",
				})
				break
			}
		}
	}
	return dependents
}
