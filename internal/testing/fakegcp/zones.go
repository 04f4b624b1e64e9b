package fakegcp

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// ManagedZone is a zone as the API has it.
type ManagedZone struct {
	Name        string             `json:"name,omitempty"`
	ID          uint64             `json:"id,omitempty,string"`
	DNSName     string             `json:"dnsName,omitempty"`
	Description string             `json:"description,omitempty"`
	Visibility  string             `json:"visibility,omitempty"`
	NameServers []string           `json:"nameServers,omitempty"`
	Private     *PrivateVisibility `json:"privateVisibilityConfig,omitempty"`
	Peering     *struct{}          `json:"peeringConfig,omitempty"`
	Forwarding  *struct{}          `json:"forwardingConfig,omitempty"`
}

// PrivateVisibility is where a private zone answers.
type PrivateVisibility struct {
	Networks []Network `json:"networks,omitempty"`
	Clusters []Cluster `json:"gkeClusters,omitempty"`
}

// Network is a VPC network that a zone answers on.
type Network struct {
	URL string `json:"networkUrl"`
}

// Cluster is a GKE cluster that a zone answers in.
type Cluster struct {
	Name string `json:"gkeClusterName"`
}

// ZoneList is a page of zones.
type ZoneList struct {
	Kind  string        `json:"kind"`
	Zones []ManagedZone `json:"managedZones,omitempty"`
	Next  string        `json:"nextPageToken,omitempty"`
}

// Zone is a zone of the fake.
type Zone struct {
	managed ManagedZone
	project string
	server  *Server
	sets    []Set
	polls   []int
	patches []*patch
}

// AddZone creates a zone with its SOA and NS sets.
func (s *Server) AddZone(project string, managed ManagedZone) (zone *Zone) {
	s.locked(func() { zone = s.addZone(project, managed) })
	return zone
}

func (s *Server) addZone(project string, managed ManagedZone) *Zone {
	s.lastID++
	managed.ID, managed.Visibility = cmp.Or(managed.ID, s.lastID), cmp.Or(managed.Visibility, "public")
	if managed.NameServers == nil {
		managed.NameServers = s.newServers
	}
	if managed.NameServers == nil {
		managed.NameServers = []string{"ns-cloud-a1.googledomains.com.", "ns-cloud-a2.googledomains.com."}
	}
	zone := &Zone{managed: managed, project: project, server: s, sets: []Set{
		NewSet(managed.DNSName, 21600, "NS", managed.NameServers...),
		NewSet(managed.DNSName, 21600, "SOA", managed.NameServers[0]+" cloud-dns-hostmaster.google.com. 1 21600 3600 259200 300"),
	}}
	s.zones = append(s.zones, zone)
	return zone
}

// Zones returns the zones, of any project, whose resource name or DNS name this is.
func (s *Server) Zones(name string) (zones []*Zone) {
	s.locked(func() {
		zones = lists.Filter(s.zones, func(z *Zone) bool { return z.managed.Name == name || z.managed.DNSName == name+"." })
	})
	return zones
}

// Managed returns the zone's resource.
func (z *Zone) Managed() (managed ManagedZone) {
	z.server.locked(func() { managed = z.managed })
	return managed
}

func (s *Server) find(project, id string) *Zone {
	for _, zone := range s.zones {
		if zone.project == project && (zone.managed.Name == id || strconv.FormatUint(zone.managed.ID, 10) == id) {
			return zone
		}
	}
	return nil
}

func (s *Server) inZone(handle func(*Zone, *http.Request) (any, *failure)) func(*http.Request) (any, *failure) {
	return func(r *http.Request) (any, *failure) {
		if zone := s.find(r.PathValue("project"), r.PathValue("managedZone")); zone != nil {
			return handle(zone, r)
		}
		return nil, notFound("parameters.managedZone")
	}
}

func (s *Server) listZones(r *http.Request) (any, *failure) {
	list := ZoneList{Kind: "dns#managedZonesListResponse"}
	for _, zone := range s.zones {
		if name := r.FormValue("dnsName"); zone.project == r.PathValue("project") && (name == "" || name == zone.managed.DNSName) {
			list.Zones = append(list.Zones, zone.managed)
		}
	}
	list.Zones, list.Next = paged(s, r, list.Zones)
	return list, nil
}

var (
	resourceName = regexp.MustCompile(`^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$`)
	networkURL   = regexp.MustCompile(`^https://www\.googleapis\.com/compute/v1/projects/[^/]+/global/networks/[^/]+$`)
)

func (m ManagedZone) check() *failure {
	switch {
	case !resourceName.MatchString(m.Name) || !strings.HasSuffix(m.DNSName, ".") || m.Description == "":
		return invalid("A zone needs a valid name, a dnsName with a final dot, and a description")
	case m.Private != nil && m.Visibility != "private":
		return invalid("Only a private zone has a privateVisibilityConfig")
	case m.Private != nil && slices.ContainsFunc(m.Private.Networks, func(n Network) bool { return !networkURL.MatchString(n.URL) }):
		return invalid("Invalid value for networkUrl")
	}
	return nil
}

func (s *Server) createZone(r *http.Request) (any, *failure) {
	var managed ManagedZone
	if refusal := decode(r, &managed); refusal != nil {
		return nil, refusal
	}
	if refusal := cmp.Or(managed.check(), s.authorizeNetworks(managed.Private)); refusal != nil {
		return nil, refusal
	}
	if s.find(r.PathValue("project"), managed.Name) != nil {
		return nil, &failure{
			http.StatusConflict, "alreadyExists", "The resource 'entity.managedZone' named '" + managed.Name + "' already exists",
		}
	}
	return s.addZone(r.PathValue("project"), managed).managed, nil
}

func (z *Zone) get(*http.Request) (any, *failure) {
	z.advancePatches()
	return z.managed, nil
}

func (z *Zone) remove(*http.Request) (any, *failure) {
	if len(z.sets) > 2 {
		return nil, &failure{
			http.StatusBadRequest, "containerNotEmpty",
			"The resource named '" + z.managed.Name + "' cannot be deleted because it is not empty",
		}
	}
	z.server.zones = slices.DeleteFunc(z.server.zones, func(other *Zone) bool { return other == z })
	return struct{}{}, nil
}
