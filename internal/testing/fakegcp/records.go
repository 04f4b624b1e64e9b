package fakegcp

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Set is a resource record set as the API has it.
type Set struct {
	Name    string   `json:"name"`
	Type    string   `json:"type"`
	TTL     *int64   `json:"ttl"`
	Rrdatas []string `json:"rrdatas,omitempty"`
	Routing *Routing `json:"routingPolicy,omitempty"`
}

// Routing is a weighted routing policy, whose items the fake leaves out.
type Routing struct {
	Weighted struct{} `json:"wrr"`
}

// SetList is a page of sets.
type SetList struct {
	Kind string `json:"kind"`
	Sets []Set  `json:"rrsets,omitempty"`
	Next string `json:"nextPageToken,omitempty"`
}

// Change is a batch.
type Change struct {
	ID        string `json:"id,omitempty"`
	Status    string `json:"status,omitempty"`
	Additions []Set  `json:"additions,omitempty"`
	Deletions []Set  `json:"deletions,omitempty"`
}

// NewSet returns a plain set. The values are in zone-file notation.
func NewSet(name string, ttl int64, recordType string, values ...string) Set {
	return Set{Name: dns.Fqdn(name), Type: recordType, TTL: &ttl, Rrdatas: values}
}

// String holds everything that a deletion must repeat.
func (s Set) String() string {
	text := fmt.Sprintf("%s %d %s %s", s.Name, *s.TTL, s.Type, strings.Join(slices.Sorted(slices.Values(s.Rrdatas)), " "))
	if s.Routing != nil {
		text += "weighted"
	}
	return text
}

func (s Set) key() rrset.Key { return rrset.Key{Name: s.Name, Type: s.Type} }

func (s Set) sameKey(other Set) bool { return s.key() == other.key() }

// Put writes sets as another writer would, with no check. It replaces those that were there before.
func (z *Zone) Put(sets ...Set) {
	keys := map[rrset.Key]bool{}
	for _, set := range sets {
		keys[set.key()] = true
	}
	z.server.locked(func() {
		z.sets = append(slices.DeleteFunc(z.sets, func(set Set) bool { return keys[set.key()] }), sets...)
	})
}

// Delete removes a set, as another writer would.
func (z *Zone) Delete(name, recordType string) {
	z.server.locked(func() { z.sets = slices.DeleteFunc(z.sets, NewSet(name, 0, recordType).sameKey) })
}

// Sets returns all that the zone holds.
func (z *Zone) Sets() (sets []Set) {
	z.server.locked(func() { sets = slices.Clone(z.sets) })
	return sets
}

// Dump returns a sorted line for each set but the zone's own SOA and NS.
func (z *Zone) Dump() string {
	var lines []string
	for _, set := range z.Sets() {
		if set.Name != z.Managed().DNSName || set.Type != "SOA" && set.Type != "NS" {
			lines = append(lines, set.String()+"\n")
		}
	}
	return strings.Join(slices.Sorted(slices.Values(lines)), "")
}

var suffixFilter = regexp.MustCompile(`^name=has_suffix\("([^"]+\.)"\)$`)

// list gives the sets in the order of their creation, since the API promises none.
func (z *Zone) list(r *http.Request) (any, *failure) {
	name, recordType, filter := r.FormValue("name"), r.FormValue("type"), r.FormValue("filter")
	suffix := suffixFilter.FindStringSubmatch(filter)
	switch {
	case filter != "" && (suffix == nil || z.server.noSuffix || name != "" || recordType != ""):
		return nil, invalid("Invalid value for 'parameters.filter'")
	case name == "" && recordType != "", name != "" && !strings.HasSuffix(name, "."):
		return nil, invalid("Invalid value for 'parameters.name'")
	}
	matching := lists.Filter(z.sets, func(set Set) bool {
		hasName := name == "" || set.Name == name
		hasType := recordType == "" || set.Type == recordType
		hasSuffix := suffix == nil || strings.HasSuffix(set.Name, suffix[1])
		return hasName && hasType && hasSuffix
	})
	list := SetList{Kind: "dns#resourceRecordSetsListResponse"}
	list.Sets, list.Next = paged(z.server, r, matching)
	return list, nil
}

func (z *Zone) change(r *http.Request) (any, *failure) {
	var change Change
	if refusal := decode(r, &change); refusal != nil {
		return nil, refusal
	}
	if refusal := z.server.authorize(r, change.permissions()...); refusal != nil {
		return nil, refusal
	}
	size := 0
	for _, set := range slices.Concat(change.Deletions, change.Additions) {
		if refusal := z.checkSet(set); refusal != nil {
			return nil, refusal
		}
		size += len(strings.Join(set.Rrdatas, ""))
	}
	if len(change.Additions) > 1000 || len(change.Deletions) > 1000 || size > 100_000 {
		return nil, &failure{http.StatusForbidden, "quotaExceeded", "The change would exceed quota."}
	}

	sets := slices.Clone(z.sets)
	for _, set := range change.Deletions {
		switch at := slices.IndexFunc(sets, set.sameKey); {
		case at < 0:
			return nil, notFound("entity.change.deletions[" + set.Name + "]")
		case sets[at].String() != set.String():
			return nil, &failure{
				http.StatusPreconditionFailed, "conditionNotMet", "Precondition not met for 'entity.change.deletions[" + set.Name + "]'",
			}
		default:
			sets = slices.Delete(sets, at, at+1)
		}
	}
	for _, set := range change.Additions {
		if slices.ContainsFunc(sets, set.sameKey) {
			return nil, &failure{
				http.StatusConflict, "alreadyExists", "The resource 'entity.change.additions[" + set.Name + "]' already exists",
			}
		}
		collides := func(other Set) bool { return other.Name == set.Name && (set.Type == "CNAME" || other.Type == "CNAME") }
		if slices.ContainsFunc(sets, collides) {
			return nil, &failure{http.StatusBadRequest, "cnameResourceRecordSetConflict", "The DNS name '" + set.Name + "' may have " +
				"either one CNAME resource record set or resource record sets of other types, but not both."}
		}
		sets = append(sets, set)
	}
	z.sets, z.polls = sets, append(z.polls, z.server.pendingFor)
	return Change{ID: strconv.Itoa(len(z.polls) - 1), Status: "pending"}, nil
}

func (z *Zone) checkSet(set Set) *failure {
	if !strings.HasSuffix("."+set.Name, "."+z.managed.DNSName) || set.TTL == nil || len(set.Rrdatas) == 0 || len(set.Rrdatas) > 100 {
		return invalid("Invalid value for 'entity.change[%s]': it needs a name in the zone, a ttl and 1 to 100 rrdatas", set.Name)
	}
	for _, text := range set.Rrdatas {
		// With no origin, a name that lacks its final dot does not parse.
		if _, ok := dns.NewZoneParser(strings.NewReader(". 0 "+set.Type+" "+text), "", "").Next(); !ok {
			return invalid("Invalid value for 'entity.change[%s].rrdata': '%s'", set.Name, text)
		}
	}
	return nil
}

func (z *Zone) getChange(r *http.Request) (any, *failure) {
	id, err := strconv.Atoi(r.PathValue("changeId"))
	if err != nil || id < 0 || id >= len(z.polls) {
		return nil, notFound("parameters.changeId")
	}
	z.polls[id]--
	if z.polls[id] >= 0 {
		return Change{ID: strconv.Itoa(id), Status: "pending"}, nil
	}
	return Change{ID: strconv.Itoa(id), Status: "done"}, nil
}
