package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// docs/formats.md describes the format. Every release must read what an earlier one wrote.
const (
	firstVersion = 1
	// latestVersion added PTR sets, and clusters in zones that do not hold their names.
	latestVersion = 2
	ttl           = 60
	versionPrefix = "v=dnsctl"
	// packWidth keeps a value to one TXT string, unless a single name is longer.
	packWidth = 255
)

// ErrNewer is the error for an inventory of a later version.
var ErrNewer = errors.New("it was written by a newer dnsctl; upgrade dnsctl")

// IsHeader reports whether a TXT value is the first line of an inventory of any version.
func IsHeader(value string) bool { return strings.HasPrefix(value, versionPrefix) }

// Encode returns the cluster's inventory as a set at this name.
func (inv Inventory) Encode(name, cluster string) *dnsprovider.RecordSet {
	zone := Qualifier(name, cluster)
	header := fmt.Sprintf("%s%d owner=%s created=%s serial=%d count=%d",
		versionPrefix, inv.version(zone), url.QueryEscape(inv.Owner), inv.Created, inv.Serial, len(inv.Claims))
	if zone != "" {
		header += " cluster=" + cluster
	}
	if inv.Horizon != "" {
		header += " horizon=" + inv.Horizon
	}
	if inv.Forward != "" {
		header += " forward=" + inv.Forward
	}
	origin := cmp.Or(zone, cluster)
	values := slices.Concat([]string{header}, inv.unknown, pack("zones=", lists.Map(inv.Zones, Zone.String)),
		pack("sets=", inv.items(false, origin)), pack("handover=", inv.items(true, origin)))
	return &dnsprovider.RecordSet{Name: name, Type: "TXT", TTL: ttl, Values: lists.SortedSet(values)}
}

// version is the first if that can be, so that an earlier release can work on the cluster too.
func (inv Inventory) version(qualifier string) int {
	hasPointers := slices.ContainsFunc(rrset.SortedKeys(inv.Claims), func(key rrset.Key) bool { return key.Type == "PTR" })
	if qualifier != "" || len(inv.Zones) > 0 || inv.Horizon != "" || inv.Forward != "" || hasPointers {
		return latestVersion
	}
	return firstVersion
}

// items returns NAME:TYPE:DIGEST[:TYPE:DIGEST]... for each name.
func (inv Inventory) items(handover bool, origin string) []string {
	var items []string
	previous := ""
	for _, key := range rrset.SortedKeys(inv.Claims) {
		claim := inv.Claims[key]
		if claim.Handover != handover {
			continue
		}
		if key.Name != previous {
			items = append(items, relative(key.Name, origin))
			previous = key.Name
		}
		items[len(items)-1] += ":" + key.Type + ":" + claim.Digest
	}
	return items
}

// pack puts several items in a value.
func pack(prefix string, items []string) []string {
	var values []string
	for _, item := range items {
		if last := len(values) - 1; last >= 0 && len(values[last])+1+len(item) <= packWidth {
			values[last] += "," + item
		} else {
			values = append(values, prefix+item)
		}
	}
	return values
}

// relative writes a name as a zone file would.
func relative(name, origin string) string {
	if name == origin {
		return "@"
	}
	if short, below := strings.CutSuffix(name, "."+origin); below {
		return short
	}
	return name + "."
}

func absolute(name, origin string) (string, error) {
	switch {
	case name == "@":
		name = origin
	case !strings.HasSuffix(name, "."):
		name += "." + origin
	}
	return dnsname.ParseOwner(name)
}

// Decode reads a cluster's inventory. Any error but ErrNewer and OtherClusterError means that it is mangled.
func Decode(set *dnsprovider.RecordSet, cluster string) (Inventory, error) {
	words := strings.Fields(strings.Join(set.Values, " "))
	// A newer format may be laid out in any way, so its version is looked for before all else.
	for _, word := range words {
		text, isVersion := strings.CutPrefix(word, versionPrefix)
		if number, err := strconv.Atoi(text); isVersion && err == nil && number > latestVersion {
			return Inventory{}, ErrNewer
		}
	}

	if actual := ClusterOf(set); actual != cluster && slices.ContainsFunc(set.Values, IsHeader) {
		return Inventory{}, OtherClusterError{actual}
	}

	inv := Inventory{Claims: map[rrset.Key]Claim{}}
	origin := cmp.Or(Qualifier(set.Name, cluster), cluster)
	isLatest := slices.Contains(words, versionPrefix+strconv.Itoa(latestVersion))
	header := map[string]string{}
	for _, word := range words {
		key, value, ok := strings.Cut(word, "=")
		switch {
		case !ok || key == "":
			return Inventory{}, fmt.Errorf("%.40q is not key=value", word)
		case key == "sets" || key == "handover":
			if err := inv.unpack(value, key == "handover", origin); err != nil {
				return Inventory{}, err
			}
		case key == "zones" && isLatest:
			if err := inv.unpackZones(value); err != nil {
				return Inventory{}, err
			}
		case slices.Contains([]string{"v", "owner", "created", "serial", "count"}, key),
			isLatest && (key == "cluster" || key == "horizon" || key == "forward"):
			if _, repeated := header[key]; repeated {
				return Inventory{}, fmt.Errorf("it has two values for %s", key)
			}
			header[key] = value
		default:
			inv.unknown = append(inv.unknown, word)
		}
	}
	if err := inv.readHeader(header); err != nil {
		return Inventory{}, err
	}
	return inv.WithZones(nil, nil), nil
}

func (inv *Inventory) readHeader(header map[string]string) error {
	isVersion := func(number int) bool { return "v="+header["v"] == versionPrefix+strconv.Itoa(number) }
	if !isVersion(firstVersion) && !isVersion(latestVersion) {
		return errors.New("it has no dnsctl version")
	}
	encodedOwner, hasOwner := header["owner"]
	owner, err := url.QueryUnescape(encodedOwner)
	if err != nil || !hasOwner {
		return errors.New("its owner is missing or unreadable")
	}
	if _, err := time.Parse(time.RFC3339, header["created"]); err != nil {
		return errors.New("its creation time is missing or unreadable")
	}
	serial, err := strconv.Atoi(header["serial"])
	if err != nil {
		return errors.New("its serial is missing or unreadable")
	}
	if header["count"] != strconv.Itoa(len(inv.Claims)) {
		return fmt.Errorf("it lists %d sets, but its count is %.10q", len(inv.Claims), header["count"])
	}
	inv.Owner, inv.Created, inv.Serial = owner, header["created"], serial
	inv.Horizon, inv.Forward = header["horizon"], header["forward"]
	return nil
}

// listedName matches only the types that dnsctl writes, so that no inventory can hand it an SOA or NS set.
var listedName = regexp.MustCompile(`^[^:]+(?::(?:` + strings.Join(rdata.WritableTypes(), "|") + `):[a-z2-7]{8})+$`)

func (inv *Inventory) unpack(list string, handover bool, origin string) error {
	for item := range strings.SplitSeq(list, ",") {
		parts := strings.Split(item, ":")
		name, err := absolute(parts[0], origin)
		if err != nil || !listedName.MatchString(item) || IsName(name) {
			return fmt.Errorf("%.40q is not NAME:TYPE:DIGEST", item)
		}
		for pair := range slices.Chunk(parts[1:], 2) {
			key := rrset.Key{Name: name, Type: pair[0]}
			if _, repeated := inv.Claims[key]; repeated {
				return fmt.Errorf("it lists %s %s twice", name, pair[0])
			}
			inv.Claims[key] = Claim{Digest: pair[1], Handover: handover}
		}
	}
	return nil
}
