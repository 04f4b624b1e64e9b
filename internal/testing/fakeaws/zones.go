package fakeaws

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Zone is a hosted zone. It is private if it has VPCs.
type Zone struct {
	ID, Name string
	Account  string
	Comment  string
	VPCs     []VPC
	// NameServers are made up from the ID if there are none.
	NameServers []string

	server     *Server
	reference  string
	authorized []string
	sets       []Set
}

// AddZone creates a zone with its SOA and NS sets.
func (s *Server) AddZone(zone Zone) (added *Zone) {
	s.locked(func() { added = s.addZone(zone) })
	return added
}

func (s *Server) addZone(zone Zone) *Zone {
	zone.server, zone.Name = s, storedName(zone.Name)
	if zone.NameServers == nil {
		for _, domain := range []string{"com", "org"} {
			zone.NameServers = append(zone.NameServers, fmt.Sprintf("ns-%s.awsdns-01.%s", strings.ToLower(zone.ID), domain))
		}
	}
	var servers []string
	for _, server := range zone.NameServers {
		servers = append(servers, server+".")
	}
	zone.put(NewSet(zone.Name, 172800, "NS", servers...),
		NewSet(zone.Name, 900, "SOA", servers[0]+" awsdns-hostmaster.amazon.com. 1 7200 900 1209600 86400"))
	at, _ := slices.BinarySearchFunc(s.zones, &zone, compareZones)
	s.zones = slices.Insert(s.zones, at, &zone)
	return &zone
}

func compareZones(a, b *Zone) int {
	return cmp.Or(strings.Compare(sortKey(a.Name), sortKey(b.Name)), strings.Compare(a.ID, b.ID))
}

// Zones returns the zones whose ID or name this is.
func (s *Server) Zones(idOrName string) (zones []*Zone) {
	s.locked(func() {
		zones = lists.Filter(s.zones, func(z *Zone) bool { return z.ID == idOrName || z.Name == idOrName+"." })
	})
	return zones
}

// VPCIDs returns the VPCs that the zone is attached to now.
func (z *Zone) VPCIDs() (ids []string) {
	z.server.locked(func() {
		for _, vpc := range z.VPCs {
			ids = append(ids, vpc.ID)
		}
	})
	return ids
}

func (s *Server) routeRoute53(req *request) (string, handler) {
	parts := strings.Split(strings.Trim(strings.TrimPrefix(req.URL.Path, "/2013-04-01"), "/"), "/")
	if len(parts) > 1 {
		req.id, parts[1] = parts[1], "ID"
	}
	switch req.Method + " " + strings.Join(parts, "/") {
	case "GET hostedzonesbyname":
		return "ListHostedZonesByName", s.listZones
	case "POST hostedzone":
		return "CreateHostedZone", s.createZone
	case "GET hostedzone/ID":
		return "GetHostedZone", s.inZone((*Zone).describe)
	case "POST hostedzone/ID":
		return "UpdateHostedZoneComment", s.inZone((*Zone).setComment)
	case "DELETE hostedzone/ID":
		return "DeleteHostedZone", s.inZone((*Zone).remove)
	case "GET hostedzone/ID/rrset":
		return "ListResourceRecordSets", s.inZone((*Zone).list)
	case "POST hostedzone/ID/rrset":
		return "ChangeResourceRecordSets", s.inZone((*Zone).change)
	case "POST hostedzone/ID/associatevpc":
		return "AssociateVPCWithHostedZone", s.associate
	case "POST hostedzone/ID/authorizevpcassociation":
		return "CreateVPCAssociationAuthorization", s.inZone((*Zone).authorize)
	case "POST hostedzone/ID/deauthorizevpcassociation":
		return "DeleteVPCAssociationAuthorization", s.inZone((*Zone).deauthorize)
	case "GET change/ID":
		return "GetChange", s.getChange
	}
	return "", nil
}

func (s *Server) findZone(id string) (*Zone, *failure) {
	if i := slices.IndexFunc(s.zones, func(z *Zone) bool { return z.ID == id }); i >= 0 {
		return s.zones[i], nil
	}
	return nil, &failure{http.StatusNotFound, "NoSuchHostedZone", "No hosted zone found with ID: " + id}
}

func (s *Server) inZone(handle func(*Zone, request) (any, *failure)) handler {
	return func(req request) (any, *failure) {
		zone, refusal := s.findZone(req.id)
		if refusal != nil {
			return nil, refusal
		}
		if !visibleTo(zone.Account, req.Account) {
			return nil, refusalFor(Deny, req.Call)
		}
		return handle(zone, req)
	}
}

type zoneXML struct {
	ID                     string `xml:"Id"`
	Name, CallerReference  string
	Config                 zoneConfigXML
	ResourceRecordSetCount int
}

type zoneConfigXML struct {
	Comment     string `xml:",omitempty"`
	PrivateZone bool
}

type vpcXML struct {
	Region string `xml:"VPCRegion"`
	ID     string `xml:"VPCId"`
}

func (z *Zone) xml() zoneXML {
	return zoneXML{"/hostedzone/" + z.ID, z.Name, z.reference, zoneConfigXML{z.Comment, len(z.VPCs) > 0}, len(z.sets)}
}

// pageSize reads maxitems, which Route 53 caps without complaint.
func pageSize(req request, most int) int {
	size, err := strconv.Atoi(req.URL.Query().Get("maxitems"))
	if err != nil {
		return 100
	}
	return min(size, most)
}

func (s *Server) listZones(req request) (any, *failure) {
	query := req.URL.Query()
	if query.Has("hostedzoneid") && !query.Has("dnsname") {
		return nil, badRequest("InvalidInput", "hostedzoneid needs dnsname")
	}
	page := struct {
		Zones       []zoneXML `xml:"HostedZones>HostedZone"`
		IsTruncated bool
		NextName    string `xml:"NextDNSName,omitempty"`
		NextID      string `xml:"NextHostedZoneId,omitempty"`
		MaxItems    int
	}{MaxItems: pageSize(req, 100)}
	start, _ := slices.BinarySearchFunc(s.zones,
		&Zone{Name: storedName(query.Get("dnsname")), ID: query.Get("hostedzoneid")}, compareZones)
	for _, zone := range s.zones[start:] {
		if !visibleTo(zone.Account, req.Account) {
			continue
		}
		if len(page.Zones) == page.MaxItems {
			page.IsTruncated, page.NextName, page.NextID = true, zone.Name, zone.ID
			break
		}
		page.Zones = append(page.Zones, zone.xml())
	}
	s.listed += len(page.Zones)
	return page, nil
}

func (z *Zone) describe(request) (any, *failure) {
	reply := struct {
		HostedZone  zoneXML
		NameServers []string `xml:"DelegationSet>NameServers>NameServer,omitempty"`
		VPCs        []vpcXML `xml:"VPCs>VPC,omitempty"`
	}{HostedZone: z.xml()}
	for _, vpc := range z.VPCs {
		reply.VPCs = append(reply.VPCs, vpcXML{vpc.Region, vpc.ID})
	}
	if len(z.VPCs) == 0 {
		reply.NameServers = z.NameServers
	}
	return reply, nil
}

func (z *Zone) setComment(req request) (any, *failure) {
	var input struct{ Comment string }
	if err := xml.Unmarshal(req.body, &input); err != nil || len(input.Comment) > 256 {
		return nil, badRequest("InvalidInput", "Comment must have length less than or equal to 256")
	}
	z.Comment = input.Comment
	return struct{ HostedZone zoneXML }{z.xml()}, nil
}

func (s *Server) createZone(req request) (any, *failure) {
	var input struct {
		Name, CallerReference string
		VPC                   *vpcXML
		HostedZoneConfig      zoneConfigXML
	}
	if err := xml.Unmarshal(req.body, &input); err != nil || input.CallerReference == "" || len(input.CallerReference) > 128 {
		return nil, badRequest("InvalidInput", "CallerReference must have 1 to 128 characters")
	}
	if input.HostedZoneConfig.PrivateZone && input.VPC == nil {
		return nil, badRequest("InvalidInput", "A private hosted zone needs a VPC")
	}
	// A reference stays used after its zone is deleted.
	reference := req.Account + "/" + input.CallerReference
	if slices.Contains(s.references, reference) {
		return nil, &failure{
			http.StatusConflict, "HostedZoneAlreadyExists", "A hosted zone has already been created with the specified caller reference.",
		}
	}
	zone := Zone{
		ID: fmt.Sprintf("ZNEW%d", len(s.references)+1), Name: storedName(input.Name), Account: req.Account,
		Comment: input.HostedZoneConfig.Comment, reference: input.CallerReference, NameServers: s.newServers,
	}
	if input.VPC != nil {
		if refusal := s.attach(&zone, *input.VPC, req.Account); refusal != nil {
			return nil, refusal
		}
	}
	s.references = append(s.references, reference)
	return s.addZone(zone).describe(req)
}

// AssignNameServers sets the servers of the zones that clients create from now on.
func (s *Server) AssignNameServers(names ...string) {
	s.locked(func() { s.newServers = names })
}

func (z *Zone) remove(request) (any, *failure) {
	if len(z.sets) > 2 {
		return nil, badRequest("HostedZoneNotEmpty", "The specified hosted zone contains non-required "+
			"resource record sets and so cannot be deleted.")
	}
	z.server.zones = slices.DeleteFunc(z.server.zones, func(other *Zone) bool { return other == z })
	return z.server.newChange(), nil
}

func requestedVPC(req request) vpcXML {
	var input struct{ VPC vpcXML }
	_ = xml.Unmarshal(req.body, &input) // An unreadable VPC is one that is not found.
	return input.VPC
}

// associate is called by the VPC's account, which needs an authorization if the zone is another's.
func (s *Server) associate(req request) (any, *failure) {
	zone, refusal := s.findZone(req.id)
	if refusal != nil {
		return nil, refusal
	}
	vpc := requestedVPC(req)
	switch {
	case len(zone.VPCs) == 0:
		refusal = badRequest("PublicZoneVPCAssociation", "Attempting to associate public zone: %s with vpc: %s", zone.ID, vpc.ID)
	case !visibleTo(zone.Account, req.Account) && !slices.Contains(zone.authorized, vpc.ID):
		refusal = &failure{
			http.StatusUnauthorized, "NotAuthorizedException",
			"The VPC: " + vpc.ID + " has not authorized to associate with your hosted zone.",
		}
	default:
		refusal = s.attach(zone, vpc, req.Account)
	}
	return s.newChange(), refusal
}

func (s *Server) attach(zone *Zone, wanted vpcXML, account string) *failure {
	i := slices.IndexFunc(s.vpcs, func(vpc VPC) bool { return vpc.ID == wanted.ID && vpc.Region == wanted.Region })
	if i < 0 || !visibleTo(s.vpcs[i].Account, account) {
		return badRequest("InvalidVPCId", "The VPC: %s in region %s that you provided is not authorized to make the association.",
			wanted.ID, wanted.Region)
	}
	for _, other := range s.zones {
		if other.Name == zone.Name && slices.ContainsFunc(other.VPCs, func(vpc VPC) bool { return vpc.ID == wanted.ID }) {
			return badRequest("ConflictingDomainExists",
				"The VPC %s is already associated with another hosted zone that has the same name.", wanted.ID)
		}
	}
	zone.VPCs = append(zone.VPCs, s.vpcs[i])
	return nil
}

func (z *Zone) authorize(req request) (any, *failure) {
	z.authorized = append(z.authorized, requestedVPC(req).ID)
	return struct{}{}, nil
}

func (z *Zone) deauthorize(req request) (any, *failure) {
	id := requestedVPC(req).ID
	if !slices.Contains(z.authorized, id) {
		return nil, &failure{http.StatusNotFound, "VPCAssociationAuthorizationNotFound", "The VPC " + id + " is not authorized."}
	}
	z.authorized = slices.DeleteFunc(z.authorized, func(other string) bool { return other == id })
	return struct{}{}, nil
}

type changeXML struct {
	ID     string `xml:"ChangeInfo>Id"`
	Status string `xml:"ChangeInfo>Status"`
}

// StayPending makes each later change answer PENDING to this many polls before INSYNC.
func (s *Server) StayPending(polls int) {
	s.locked(func() { s.pendingFor = polls })
}

func (s *Server) newChange() changeXML {
	s.changePolls = append(s.changePolls, s.pendingFor)
	return changeXML{fmt.Sprintf("/change/C%d", len(s.changePolls)-1), "PENDING"}
}

func (s *Server) getChange(req request) (any, *failure) {
	i, err := strconv.Atoi(strings.TrimPrefix(req.id, "C"))
	if err != nil || i < 0 || i >= len(s.changePolls) {
		return nil, &failure{http.StatusNotFound, "NoSuchChange", "A change with the specified change ID does not exist."}
	}
	s.changePolls[i]--
	if s.changePolls[i] >= 0 {
		return changeXML{"/change/" + req.id, "PENDING"}, nil
	}
	return changeXML{"/change/" + req.id, "INSYNC"}, nil
}
