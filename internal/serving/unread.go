package serving

import (
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file warns of the parts of a Corefile that dnsctl cannot read, when a block comes or goes.

func (r *reviewer) warnOfUnreadParts(config corefile.Config) {
	for _, unread := range config.Unread {
		r.warnOfUnreadPart(unread.Name, fmt.Sprintf("import %s (%s)", unread.Arguments[0], unread.Place))
	}
	for _, server := range config.Servers {
		mayBeTheZone := func(a corefile.Address) bool {
			return corefile.HasVariable(a.Zone) || a.Zone == r.zone && corefile.HasVariable(a.Port)
		}
		if key := lists.Find(server.Keys, corefile.HasVariable); key != nil && slices.ContainsFunc(server.Addresses, mayBeTheZone) {
			r.warnOfUnreadPart(*key, fmt.Sprintf("the key %s (%s)", *key, server.Place))
		}
	}
}

func (r *reviewer) warnOfUnreadPart(source, part string) {
	does := fmt.Sprintf("%s, which dnsctl cannot read, may answer for names under %s", part, r.zone)
	if r.isDeleted {
		does += " or miss its file"
	}
	r.warn(r.handOver(source, does, r.mayLose()+", and CoreDNS does not start if that has a block for the same zone and port"))
}

// warnOfVariableZone is for a plugin with a zone that only CoreDNS knows.
func (r *reviewer) warnOfVariableZone(u use) {
	answers := slices.Contains(order, u.Name) || slices.Contains([]string{"etcd", "secondary", "forward", "grpc"}, u.Name)
	if answers && slices.ContainsFunc(u.zones(), corefile.HasVariable) {
		r.warnOfLoss(u, "has a variable for a zone, and may have names under "+r.zone)
	}
}
