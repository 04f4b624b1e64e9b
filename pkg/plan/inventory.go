package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// docs/formats.md describes the format. Every release must read what an earlier one wrote.
const (
	inventoryVersion = 1
	inventoryTTL     = 60
	versionPrefix    = "v=dnsctl"
	// packWidth keeps a value to one TXT string, unless a single name is longer.
	packWidth = 255
)

var errNewerInventory = errors.New("it was written by a newer dnsctl; upgrade dnsctl")

type setKey struct{ name, recordType string }

func keyOf(set *dnsprovider.RecordSet) setKey { return setKey{set.Name, set.Type} }

func (k setKey) compare(other setKey) int {
	return cmp.Or(strings.Compare(k.name, other.name), strings.Compare(k.recordType, other.recordType))
}

// entry is the inventory's claim on one set.
type entry struct {
	digest string
	// handover marks a placeholder that a controller is to replace, and whose replacement goes
	// when the cluster does.
	handover bool
}

// inventory lists the sets that dnsctl wrote for one cluster.
type inventory struct {
	owner   string
	created string
	// serial rises with each write, which makes any two runs for one cluster collide.
	serial  int
	entries map[setKey]entry
	unknown []string
}

func newInventory(owner string, now time.Time) inventory {
	return inventory{owner: owner, created: now.UTC().Format(time.RFC3339), entries: map[setKey]entry{}}
}

// digest is short because it has to tell an edit from no edit, not to resist forgery: whoever can
// write a record can write the inventory too.
func digest(set *dnsprovider.RecordSet) string {
	fields := append([]string{set.Name, set.Type, strconv.FormatUint(uint64(set.TTL), 10)}, set.Values...)
	if alias := set.Alias; alias != nil {
		fields = []string{set.Name, set.Type, "alias", alias.Host(), alias.ZoneID, strconv.FormatBool(alias.EvaluateTargetHealth)}
	}
	var text []byte
	for _, field := range fields {
		text = fmt.Appendf(text, "%d:%s", len(field), field)
	}
	sum := sha256.Sum256(text)
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:5]))
}

func (inv inventory) encode(cluster string) *dnsprovider.RecordSet {
	values := []string{fmt.Sprintf("%s%d owner=%s created=%s serial=%d count=%d",
		versionPrefix, inventoryVersion, url.QueryEscape(inv.owner), inv.created, inv.serial, len(inv.entries))}
	values = append(values, inv.unknown...)
	values = append(values, inv.pack("sets=", false, cluster)...)
	values = append(values, inv.pack("handover=", true, cluster)...)
	slices.Sort(values)
	return &dnsprovider.RecordSet{Name: model.InventoryName(cluster), Type: "TXT", TTL: inventoryTTL, Values: slices.Compact(values)}
}

// pack writes NAME:TYPE:DIGEST[:TYPE:DIGEST]... for each name, several to a value.
func (inv inventory) pack(prefix string, handover bool, cluster string) []string {
	var items []string
	previous := ""
	for _, key := range slices.SortedFunc(maps.Keys(inv.entries), setKey.compare) {
		if claim := inv.entries[key]; claim.handover == handover {
			if key.name != previous {
				items, previous = append(items, relative(key.name, cluster)), key.name
			}
			items[len(items)-1] += ":" + key.recordType + ":" + claim.digest
		}
	}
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

// relative writes a name as a zone file would, with the cluster's name as the origin.
func relative(name, cluster string) string {
	if name == cluster {
		return "@"
	}
	if short, below := strings.CutSuffix(name, "."+cluster); below {
		return short
	}
	return name + "."
}

func absolute(name, cluster string) (string, error) {
	switch {
	case name == "@":
		name = cluster
	case !strings.HasSuffix(name, "."):
		name += "." + cluster
	}
	return dnsname.ParseOwner(name)
}

// Listed returns the name and type of each set that a cluster's inventory lists, apart from
// external-dns's ownership records.
func Listed(set *dnsprovider.RecordSet, cluster string) ([]dnsprovider.RecordSet, error) {
	inv, err := decodeInventory(set, cluster)
	var listed []dnsprovider.RecordSet
	for _, key := range slices.SortedFunc(maps.Keys(inv.entries), setKey.compare) {
		if !inv.entries[key].handover || key.recordType != "TXT" {
			listed = append(listed, dnsprovider.RecordSet{Name: key.name, Type: key.recordType})
		}
	}
	return listed, err
}

func decodeInventory(set *dnsprovider.RecordSet, cluster string) (inventory, error) {
	words := strings.Fields(strings.Join(set.Values, " "))
	// A newer format may be laid out in any way, so its version is looked for before all else.
	for _, word := range words {
		number, isVersion := strings.CutPrefix(word, versionPrefix)
		if version, err := strconv.Atoi(number); isVersion && err == nil && version > inventoryVersion {
			return inventory{}, errNewerInventory
		}
	}

	inv, header := inventory{entries: map[setKey]entry{}}, map[string]string{}
	for _, word := range words {
		key, value, ok := strings.Cut(word, "=")
		switch {
		case !ok || key == "":
			return inventory{}, fmt.Errorf("%.40q is not key=value", word)
		case key == "sets" || key == "handover":
			if err := inv.unpack(value, key == "handover", cluster); err != nil {
				return inventory{}, err
			}
		case slices.Contains([]string{"v", "owner", "created", "serial", "count"}, key):
			if _, repeated := header[key]; repeated {
				return inventory{}, fmt.Errorf("it has two values for %s", key)
			}
			header[key] = value
		default:
			inv.unknown = append(inv.unknown, word)
		}
	}
	if err := inv.readHeader(header); err != nil {
		return inventory{}, err
	}
	return inv, nil
}

func (inv *inventory) readHeader(header map[string]string) (err error) {
	if "v="+header["v"] != versionPrefix+strconv.Itoa(inventoryVersion) {
		return errors.New("it has no dnsctl version")
	}
	owner, hasOwner := header["owner"]
	if inv.owner, err = url.QueryUnescape(owner); err != nil || !hasOwner {
		return errors.New("its owner is missing or unreadable")
	}
	inv.created = header["created"]
	if _, err := time.Parse(time.RFC3339, inv.created); err != nil {
		return errors.New("its creation time is missing or unreadable")
	}
	if inv.serial, err = strconv.Atoi(header["serial"]); err != nil {
		return errors.New("its serial is missing or unreadable")
	}
	if header["count"] != strconv.Itoa(len(inv.entries)) {
		return fmt.Errorf("it lists %d sets, but its count is %.10q", len(inv.entries), header["count"])
	}
	return nil
}

// claims matches only the types that dnsctl writes, so that no inventory can hand it an SOA or NS set.
var claims = regexp.MustCompile(`^[^:]+(?::(?:A|AAAA|CNAME|TXT|SRV|CAA):[a-z2-7]{8})+$`)

func (inv *inventory) unpack(list string, handover bool, cluster string) error {
	for item := range strings.SplitSeq(list, ",") {
		parts := strings.Split(item, ":")
		name, err := absolute(parts[0], cluster)
		if err != nil || !claims.MatchString(item) || strings.HasPrefix(name, model.InventoryName("")) {
			return fmt.Errorf("%.40q is not NAME:TYPE:DIGEST", item)
		}
		for pair := range slices.Chunk(parts[1:], 2) {
			key := setKey{name, pair[0]}
			if _, repeated := inv.entries[key]; repeated {
				return fmt.Errorf("it lists %s %s twice", name, pair[0])
			}
			inv.entries[key] = entry{digest: pair[1], handover: handover}
		}
	}
	return nil
}
