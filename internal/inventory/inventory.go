// Package inventory is dnsctl's proof of ownership: one TXT set a cluster and zone, which lists
// the sets that dnsctl wrote there with a digest of each.
package inventory

import (
	"crypto/sha256"
	"encoding/base32"
	"strconv"
	"strings"
	"time"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// Claim is the inventory's entry for one set.
type Claim struct {
	Digest string
	// Handover marks a placeholder that a controller is to replace, and whose replacement goes
	// when the cluster does.
	Handover bool
}

// Inventory lists the sets that dnsctl wrote for one cluster in one zone.
type Inventory struct {
	Owner   string
	Created string
	// Serial rises with each write, which makes any two runs for one cluster collide.
	Serial int
	Claims map[rrset.Key]Claim
	// Zones are, in a forward zone's inventory, the cluster's reverse zones, in order.
	Zones []Zone
	// Horizon is, in a reverse zone's, whether the forward zone is "public" or "private". It tells apart
	// the halves of a split horizon.
	Horizon string
	// Forward is, in a reverse zone's, the name of the forward zone. It tells apart two clusters such as prod.
	Forward string
	// unknown holds the words that a later release added.
	unknown []string
}

// New returns an inventory that lists nothing.
func New(owner string, now time.Time) Inventory {
	return Inventory{Owner: owner, Created: now.UTC().Format(time.RFC3339), Claims: map[rrset.Key]Claim{}}
}

// CreatedAt returns Created, which New and Decode have made sure is a time.
func (inv Inventory) CreatedAt() time.Time {
	created, _ := time.Parse(time.RFC3339, inv.Created)
	return created
}

// IsName reports whether a name is one at which an inventory may be.
func IsName(name string) bool {
	return strings.HasPrefix(name, model.InventoryName(""))
}

// Holds reports whether the set is listed, and is still as dnsctl wrote it.
func (inv Inventory) Holds(set *dnsprovider.RecordSet) bool {
	claim, listed := inv.Claims[rrset.KeyOf(set)]
	return listed && set.Policy == "" && claim.Digest == Digest(set)
}

// Answers returns the listed sets that clients ask for, in order. That leaves out external-dns's
// ownership records.
func (inv Inventory) Answers() []rrset.Key {
	var keys []rrset.Key
	for _, key := range rrset.SortedKeys(inv.Claims) {
		if !inv.Claims[key].Handover || key.Type != "TXT" {
			keys = append(keys, key)
		}
	}
	return keys
}

// Digest is short because it has to tell an edit from no edit, not to resist forgery: whoever can
// write a record can write the inventory too.
func Digest(set *dnsprovider.RecordSet) string {
	fields := append([]string{set.Name, set.Type, strconv.FormatUint(uint64(set.TTL), 10)}, set.Values...)
	if alias := set.Alias; alias != nil {
		fields = []string{set.Name, set.Type, "alias", alias.Host(), alias.ZoneID, strconv.FormatBool(alias.EvaluateTargetHealth)}
	}
	text := make([]byte, 0, 256)
	for _, field := range fields {
		text = strconv.AppendInt(text, int64(len(field)), 10)
		text = append(text, ':')
		text = append(text, field...)
	}
	sum := sha256.Sum256(text)
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:5]))
}
