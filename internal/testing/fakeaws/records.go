package fakeaws

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Set is a resource record set as Route 53 holds it.
type Set struct {
	Name          string
	Type          string
	SetIdentifier string `xml:",omitempty"`
	Weight        *int64
	TTL           *int64
	Records       []Record `xml:"ResourceRecords>ResourceRecord"`
	AliasTarget   *Alias
	HealthCheckID string `xml:"HealthCheckId,omitempty"`
}

// Record is one value of a set.
type Record struct{ Value string }

// Alias is an alias set's target.
type Alias struct {
	ZoneID               string `xml:"HostedZoneId"`
	DNSName              string
	EvaluateTargetHealth bool
}

// NewSet returns a plain set. The values are in Route 53's notation.
func NewSet(name string, ttl int64, recordType string, values ...string) Set {
	set := Set{Name: name, Type: recordType, TTL: &ttl}
	for _, value := range values {
		set.Records = append(set.Records, Record{value})
	}
	return set
}

// Weighted returns the set as one of a weighted group.
func (s Set) Weighted(identifier string, weight int64) Set {
	s.SetIdentifier, s.Weight = identifier, &weight
	return s
}

// String holds everything that a deletion must repeat.
func (s Set) String() string {
	words := []string{s.Name}
	if s.TTL != nil {
		words = append(words, strconv.FormatInt(*s.TTL, 10))
	}
	words = append(words, s.Type)
	var values []string
	for _, record := range s.Records {
		values = append(values, record.Value)
	}
	words = append(words, slices.Sorted(slices.Values(values))...)
	if alias := s.AliasTarget; alias != nil {
		words = append(words, "alias", alias.DNSName, alias.ZoneID, strconv.FormatBool(alias.EvaluateTargetHealth))
	}
	if s.Weight != nil {
		words = append(words, "weighted", s.SetIdentifier, strconv.FormatInt(*s.Weight, 10))
	}
	return strings.TrimSpace(strings.Join(words, " ") + " " + s.HealthCheckID)
}

func storedName(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSuffix(name, ".")), "*", `\052`) + "."
}

// sortKey is the documented order: reversed labels with a final dot, by ASCII.
func sortKey(name string) string {
	labels := strings.Split(strings.ReplaceAll(strings.TrimSuffix(name, "."), `\052`, "*"), ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".") + "."
}

func compareSets(a, b Set) int {
	return cmp.Or(strings.Compare(sortKey(a.Name), sortKey(b.Name)),
		strings.Compare(a.Type, b.Type), strings.Compare(a.SetIdentifier, b.SetIdentifier))
}

func (s Set) stored() Set {
	s.Name = storedName(s.Name)
	if s.AliasTarget != nil {
		alias := *s.AliasTarget
		alias.DNSName = storedName(alias.DNSName)
		s.AliasTarget = &alias
	}
	return s
}

// Put writes sets as another writer's UPSERT would, with no check.
func (z *Zone) Put(sets ...Set) {
	z.server.locked(func() { z.put(sets...) })
}

func (z *Zone) put(sets ...Set) {
	for _, set := range sets {
		set = set.stored()
		if at, exists := slices.BinarySearchFunc(z.sets, set, compareSets); exists {
			z.sets[at] = set
		} else {
			z.sets = slices.Insert(z.sets, at, set)
		}
	}
}

// Delete removes the sets of a name and type, as another writer would.
func (z *Zone) Delete(name, recordType string) {
	z.server.locked(func() {
		z.sets = slices.DeleteFunc(z.sets, func(set Set) bool { return set.Name == storedName(name) && set.Type == recordType })
	})
}

// Sets returns all that the zone holds, in the order of a listing.
func (z *Zone) Sets() (sets []Set) {
	z.server.locked(func() { sets = slices.Clone(z.sets) })
	return sets
}

// Dump returns a line for each set but the zone's own SOA and NS.
func (z *Zone) Dump() string {
	var dump strings.Builder
	for _, set := range z.Sets() {
		if !z.isRequired(set) {
			dump.WriteString(set.String() + "\n")
		}
	}
	return dump.String()
}

func (z *Zone) isRequired(set Set) bool {
	return set.Name == z.Name && (set.Type == "SOA" || set.Type == "NS")
}

func (z *Zone) list(req request) (any, *failure) {
	query := req.URL.Query()
	if query.Has("type") && !query.Has("name") || query.Has("identifier") && !query.Has("type") {
		return nil, badRequest("InvalidInput", "type needs name, and identifier needs type")
	}
	start, _ := slices.BinarySearchFunc(z.sets,
		Set{Name: storedName(query.Get("name")), Type: query.Get("type"), SetIdentifier: query.Get("identifier")}, compareSets)
	page := struct {
		Sets                                                 []Set `xml:"ResourceRecordSets>ResourceRecordSet"`
		IsTruncated                                          bool
		NextRecordName, NextRecordType, NextRecordIdentifier string `xml:",omitempty"`
		MaxItems                                             int
	}{MaxItems: pageSize(req, 300)}
	end := min(start+page.MaxItems, len(z.sets))
	page.Sets = slices.Clone(z.sets[start:end])
	z.server.listed += len(page.Sets)
	page.IsTruncated = end < len(z.sets)
	if page.IsTruncated {
		next := z.sets[end]
		page.NextRecordName, page.NextRecordType, page.NextRecordIdentifier = next.Name, next.Type, next.SetIdentifier
	}
	return page, nil
}

func invalidBatch(format string, args ...any) *failure {
	return badRequest("InvalidChangeBatch", format, args...)
}

type batchXML struct {
	Changes []struct {
		Action string
		Set    Set `xml:"ResourceRecordSet"`
	} `xml:"ChangeBatch>Changes>Change"`
}

func (z *Zone) change(req request) (any, *failure) {
	var input batchXML
	if err := xml.Unmarshal(req.body, &input); err != nil || len(input.Changes) == 0 {
		return nil, badRequest("InvalidInput", "the batch is empty or is not XML")
	}
	if limit := z.server.changes; limit != nil && !limit.AllowN(time.Now(), len(input.Changes)) {
		return nil, refusalFor(Throttle, req.Call)
	}
	values, chars := 0, 0
	// The batch is tried on a copy, so that a refusal changes nothing.
	draft := &Zone{ID: z.ID, Name: z.Name, server: z.server, sets: slices.Clone(z.sets)}
	for _, change := range input.Changes {
		set := change.Set.stored()
		values += max(len(set.Records), 1)
		for _, record := range set.Records {
			chars += len(record.Value)
		}
		var refusal *failure
		switch {
		case values > 1000 || chars > 32000:
			refusal = invalidBatch("Number of records limit of 1000, or character limit of 32000, exceeded.")
		case change.Action == "CREATE":
			refusal = cmp.Or(draft.checkSet(set), draft.checkAlias(set), draft.create(set))
		case change.Action == "DELETE":
			refusal = draft.delete(set)
		default:
			refusal = badRequest("InvalidInput", "the fake takes no %s, since every write of dnsctl's is conditional", change.Action)
		}
		if refusal != nil {
			return nil, refusal
		}
	}
	z.sets = draft.sets
	return z.server.newChange(), nil
}

func (z *Zone) delete(set Set) *failure {
	at, exists := slices.BinarySearchFunc(z.sets, set, compareSets)
	switch {
	case !exists:
		return invalidBatch("Tried to delete resource record set [name='%s', type='%s'] but it was not found", set.Name, set.Type)
	case z.sets[at].String() != set.String():
		return invalidBatch("Tried to delete resource record set [name='%s', "+
			"type='%s'] but the values provided do not match the current values", set.Name, set.Type)
	case z.isRequired(set):
		return invalidBatch("A HostedZone must contain its SOA and at least one NS record for the zone itself.")
	}
	z.sets = slices.Delete(z.sets, at, at+1)
	return nil
}

func (z *Zone) create(set Set) *failure {
	first, _ := slices.BinarySearchFunc(z.sets, Set{Name: set.Name}, compareSets)
	for _, other := range z.sets[first:] {
		switch {
		case other.Name != set.Name:
		case other.Type == set.Type && other.SetIdentifier == set.SetIdentifier:
			return invalidBatch("Tried to create resource record set [name='%s', type='%s'] but it already exists", set.Name, set.Type)
		case other.Type == set.Type && (other.SetIdentifier == "") != (set.SetIdentifier == ""):
			return invalidBatch("RRSet with DNS name %s, type %s cannot be created as other RRSets exist with the same name and type.",
				set.Name, set.Type)
		case other.Type != set.Type && set.Type == "CNAME":
			return invalidBatch("RRSet of type CNAME with DNS name %s is not permitted as it conflicts "+
				"with other records with the same DNS name in zone %s", set.Name, z.Name)
		case other.Type != set.Type && other.Type == "CNAME":
			return invalidBatch("RRSet of type %s with DNS name %s is not permitted because a conflicting RRSet "+
				"of type CNAME with the same DNS name already exists in zone %s", set.Type, set.Name, z.Name)
		default:
			continue
		}
		break
	}
	z.put(set)
	return nil
}

func (z *Zone) checkSet(set Set) *failure {
	plain := set.AliasTarget == nil && set.TTL != nil && len(set.Records) > 0
	alias := set.AliasTarget != nil && set.TTL == nil && len(set.Records) == 0 && set.AliasTarget.ZoneID != ""
	switch {
	case !plain && !alias:
		return badRequest("InvalidInput", "Invalid request: Expected exactly one of [AliasTarget, all of [TTL, and ResourceRecords]]")
	case set.Name != z.Name && !strings.HasSuffix(set.Name, "."+z.Name):
		return invalidBatch("RRSet with DNS name %s is not permitted in zone %s", set.Name, z.Name)
	case set.Type == "CNAME" && set.Name == z.Name:
		return invalidBatch("RRSet of type CNAME with DNS name %s is not permitted at apex in zone %s", set.Name, z.Name)
	case len(set.Records) > 400 || set.Type == "CNAME" && len(set.Records) > 1:
		return invalidBatch("RRSet with DNS name %s has too many values", set.Name)
	}
	for i, record := range set.Records {
		if problem := checkValue(set.Type, record.Value); problem != "" || slices.Contains(set.Records[:i], record) {
			return invalidBatch("Invalid Resource Record: %s encountered with '%s'", cmp.Or(problem, "Duplicate"), record.Value)
		}
	}
	return nil
}

// checkAlias knows the zone's own sets, and the load balancers of the fake.
func (z *Zone) checkAlias(set Set) *failure {
	alias := set.AliasTarget
	if alias == nil {
		return nil
	}
	opening := fmt.Sprintf("Tried to create an alias that targets %s, type %s in zone %s", alias.DNSName, set.Type, alias.ZoneID)
	isInOtherZone := func(b LoadBalancer) bool {
		return storedName(b.DNSName) == strings.TrimPrefix(alias.DNSName, "dualstack.") && b.AliasZoneID != alias.ZoneID
	}
	_, isThere := slices.BinarySearchFunc(z.sets, Set{Name: alias.DNSName, Type: set.Type}, compareSets)
	switch {
	case slices.ContainsFunc(z.server.balancers, isInOtherZone):
		return invalidBatch("[%s, but the alias target name does not lie within the target zone, %[1]s, but that target was not "+
			"found]", opening)
	case alias.ZoneID == z.ID && !isThere:
		return invalidBatch("[%s, but that target was not found]", opening)
	}
	return nil
}

const txtString = `"(?:[ !#-\[\]-~]|\\[0-3][0-7][0-7]|\\["\\]){0,255}"`

var txtValue = regexp.MustCompile(fmt.Sprintf(`^%s(?: %[1]s)*$`, txtString))

func checkValue(recordType, value string) string {
	addr, err := netip.ParseAddr(value)
	switch {
	case len(value) > 4000:
		return "ValueTooLong"
	case recordType == "A" && (err != nil || !addr.Is4()):
		return "ARRDATAIllegalIPv4Address"
	case recordType == "AAAA" && (err != nil || !addr.Is6()):
		return "AAAARRDATAIllegalIPv6Address"
	case recordType == "TXT" && !txtValue.MatchString(value):
		return "InvalidCharacterString"
	case recordType == "SRV" && len(strings.Fields(value)) != 4:
		return "SRVRRDATANotFourFields"
	}
	return ""
}
