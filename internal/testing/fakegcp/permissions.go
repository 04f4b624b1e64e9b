package fakegcp

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// grant is a permission on a project, or on PROJECT/ZONE.
type grant struct{ on, permission string }

// Revoke takes every permission away. Until it is first called, everything is allowed.
func (s *Server) Revoke() { s.locked(func() { s.grants = map[grant]bool{} }) }

// Grant gives permissions on a project, on a bucket, or on one zone as PROJECT/ZONE. It follows Revoke.
func (s *Server) Grant(on string, permissions ...string) {
	s.locked(func() {
		for _, permission := range permissions {
			s.grants[grant{on, permission}] = false
		}
	})
}

// UnusedGrants returns the permissions that no request has needed since they were granted.
func (s *Server) UnusedGrants() (unused []string) {
	s.locked(func() {
		for granted, isUsed := range s.grants {
			if !isUsed {
				unused = append(unused, granted.permission+" on "+granted.on)
			}
		}
	})
	slices.Sort(unused)
	return unused
}

// permission is the one that every call of the method needs.
func (r Route) permission() string {
	switch r.ID {
	case "dns.managedZones.patch":
		return "dns.managedZones.update"
	case "compute.forwardingRules.aggregatedList":
		return "compute.forwardingRules.list"
	}
	return r.ID
}

// permissions returns what a change needs for its sets. To delete and add one set is to update it.
func (c Change) permissions() []string {
	var needed []string
	for _, set := range c.Additions {
		if slices.ContainsFunc(c.Deletions, set.sameKey) {
			needed = append(needed, "dns.resourceRecordSets.update")
		} else {
			needed = append(needed, "dns.resourceRecordSets.create")
		}
	}
	for _, set := range c.Deletions {
		if !slices.ContainsFunc(c.Additions, set.sameKey) {
			needed = append(needed, "dns.resourceRecordSets.delete")
		}
	}
	return needed
}

// authorize wants each permission on the request's project, zone or bucket.
func (s *Server) authorize(r *http.Request, permissions ...string) *failure {
	project := cmp.Or(r.PathValue("project"), r.PathValue("bucket"))
	for _, permission := range permissions {
		if !s.use(grant{project, permission}) && !s.use(grant{project + "/" + r.PathValue("managedZone"), permission}) {
			return refusals[Deny]
		}
	}
	return nil
}

// authorizeNetworks wants two permissions in the project of each network that a request lists.
func (s *Server) authorizeNetworks(private *PrivateVisibility) *failure {
	if private == nil {
		return nil
	}
	for _, network := range private.Networks {
		_, path, _ := strings.Cut(network.URL, "/projects/")
		project, _, _ := strings.Cut(path, "/")
		if !s.use(grant{project, "dns.networks.bindPrivateDNSZone"}) || !s.use(grant{project, "dns.networks.targetWithPeeringZone"}) {
			return refusals[Deny]
		}
	}
	return nil
}

// use reports whether something is allowed, and notes that its grant was needed.
func (s *Server) use(wanted grant) bool {
	_, isGranted := s.grants[wanted]
	if isGranted {
		s.grants[wanted] = true
	}
	return isGranted || s.grants == nil
}
