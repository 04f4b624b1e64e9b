package observe

import (
	"errors"
	"fmt"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// IsDenial reports whether an error is a call that the credentials do not allow.
func IsDenial(err error) bool {
	_, denied := errors.AsType[*dnsprovider.DeniedError](err)
	return denied
}

// closedZone is a zone that could hold a cluster's inventory, and that the credentials may not read.
// Rights are often given for one zone, while a listing shows all of the account's.
type closedZone struct {
	dnsprovider.Zone
	denial error
}

// judgeClosedZones says what it means that some zones could not be searched for a cluster.
//
// A closed zone above the chosen one is its parent, or the like, and is passed over. One that is at
// least as long may have the cluster, or its other half. That is a warning, unless a removal has
// found the cluster nowhere else: it would then report that there is nothing to remove.
func judgeClosedZones(cluster string, chosen dnsprovider.Zone, found search, isRemoval bool) (warnings []string, err error) {
	const fix = "to leave that zone out, give the id of the cluster's with --dns-zone"
	isLost := isRemoval && !found.hasInventory
	for _, closed := range found.closed {
		doubt := fmt.Errorf("could not look for %s in the zone %s: %w; %s",
			cluster, listZones([]dnsprovider.Zone{closed.Zone}), closed.denial, fix)
		isAbove := len(closed.Name) < len(chosen.Name)
		switch {
		case closed.ID == chosen.ID:
			return nil, closed.denial
		case isLost && !isAbove:
			return nil, doubt
		case isLost || !isAbove:
			warnings = append(warnings, doubt.Error())
		}
	}
	return warnings, nil
}
