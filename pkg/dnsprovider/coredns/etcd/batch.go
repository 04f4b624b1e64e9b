package etcd

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// batch is the keys to write for some changes. Making it takes no I/O.
type batch struct {
	view
	zone  string
	edits map[string]*value // nil deletes
	// wanted are the names that are to hold a set, and written those that get a new one.
	wanted, written map[string]bool
	// watched names must have nothing new below them, and needed keys must still have these revisions.
	watched map[string]bool
	needed  map[string]int64
}

func newBatch(zone string, v view, changes []dnsprovider.Change) (*batch, error) {
	b := &batch{
		view: v, zone: zone, edits: map[string]*value{},
		wanted: map[string]bool{}, written: map[string]bool{}, watched: map[string]bool{}, needed: map[string]int64{},
	}
	// All removals come first, since they free keys.
	var additions []*dnsprovider.RecordSet
	for _, change := range changes {
		set := change.Set()
		name, current := home(zone, set), find(v.sets(zone, set.Name), set.Type)
		b.watched[name], b.wanted[name] = true, b.wanted[name] || change.New != nil
		switch {
		case !current.Equal(change.Old):
			return nil, fmt.Errorf("%w: %s %s", dnsprovider.ErrConflict, set.Name, set.Type)
		case current.Equal(change.New):
			continue
		case current != nil && current.ReadOnly != "":
			return nil, fmt.Errorf("%w: %s %s: %s", dnsprovider.ErrConflict, set.Name, set.Type, current.ReadOnly)
		case change.New != nil:
			additions, b.written[name] = append(additions, change.New), true
		}
		b.remove(v.nodes[name], set.Type)
	}
	for _, set := range additions {
		b.add(set)
	}
	for _, set := range additions {
		if err := b.checkCompany(set); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(v.nodes)) {
		b.shield(name)
	}
	return b, nil
}

func (b *batch) remove(n node, recordType string) {
	for _, e := range n.entries {
		if n.owns(e) && (e.recordType() == recordType || e.Role == rolePad && recordType == "SRV") {
			b.edits[e.key], b.needed[e.key] = nil, e.revision
		}
	}
}

func (b *batch) add(set *dnsprovider.RecordSet) {
	n, number := b.after(home(b.zone, set)), 0
	for _, v := range valuesOf(n.name, set) {
		key := ""
		for key == "" || hasKey(n.entries, key) {
			// The numbers have one width because external-dns deletes a key as a prefix.
			number++
			key = fmt.Sprintf("%s/%s%s-%04d", n.key, leafPrefix, strings.ToLower(set.Type), number)
		}
		b.edits[key] = &v
		if set.Type == "CNAME" {
			// A query for the type CNAME reads only the name's own key. That key lies among the parent's,
			// where any group but the parent's would let all of the parent's descendants in.
			bare := v
			bare.TargetStrip, bare.Group = 0, dnsname.Parent(n.name)
			b.edits[n.key] = &bare
		}
	}
}

// checkCompany refuses a set that cannot share its name with what else is there.
func (b *batch) checkCompany(set *dnsprovider.RecordSet) error {
	n := b.nodes[home(b.zone, set)]
	_, freed := b.needed[n.key]
	if set.Type == "CNAME" && !freed && hasKey(n.entries, n.key) && n.entries[0].recordType() == "" {
		return fmt.Errorf("%s CNAME needs the key %s, which holds something else; remove that key", set.Name, n.key)
	}
	// The name's own key may just have been overwritten, so what was there counts too.
	kept := lists.Filter(n.records(), func(e entry) bool { _, removed := b.needed[e.key]; return !removed })
	for _, e := range append(kept, b.after(n.name).records()...) {
		switch other := e.recordType(); {
		case other == set.Type:
		case other == "CNAME" || set.Type == "CNAME":
			return fmt.Errorf("%w: %s would hold a CNAME beside other records", dnsprovider.ErrConflict, set.Name)
		case other == "SRV" || set.Type == "SRV":
			return fmt.Errorf("%s would hold %s beside %s, and the etcd plugin mixes an SRV record's host "+
				"into the name's other answers; give the SRV set a name of its own",
				set.Name, set.Type, other)
		}
	}
	return nil
}

// shield gives a name a shield while dnsctl has keys below it and no host at it.
func (b *batch) shield(name string) {
	n := b.after(name)
	key := n.key + "/" + leafPrefix + roleShield
	some := func(test func(entry) bool) bool { return slices.ContainsFunc(n.entries, test) }
	below := lists.Filter(n.entries, func(e entry) bool { return e.Role == roleRecord && !n.owns(e) })
	grouped := func(e entry) bool { return e.foreign() && e.Group != "" && e.Group != name }
	// Beside a key of another group, a shield would switch that key's group off.
	useless := len(below) == 0 && !n.partial ||
		some(func(e entry) bool {
			return n.depth(e) == 1 && (grouped(e) || n.owns(e) && e.Role == roleRecord && e.Host != "")
		})

	shields := lists.Filter(n.entries, func(e entry) bool { return e.key == key && e.Role == roleShield })
	switch {
	case len(shields) > 0 && useless:
		b.edits[key], b.watched[name] = nil, true
	case len(shields) > 0 && !b.watched[name]:
		// The run that takes the last key from below a shield removes it, so one such key has to stay.
		witness := append(lists.Filter(below, func(e entry) bool { return e.revision > 0 }), shields...)[0]
		b.needed[witness.key] = witness.revision
	case useless || hasKey(n.entries, key):
	case len(n.records()) > 0 || !n.partial && !some(grouped):
		// A name with no records is left as it is if other writers' groups answer for it, or if it is
		// too crowded to tell later that the shield can go.
		shield := silent(name, roleShield)
		b.edits[key] = &shield
	}
}

// after returns a name as the edits so far leave it. The keys that they write have no revision.
func (b *batch) after(name string) node {
	n := b.nodes[name]
	n.entries = lists.Filter(n.entries, func(e entry) bool { _, edited := b.edits[e.key]; return !edited })
	for key, v := range b.edits {
		if v != nil && strings.HasPrefix(key+"/", n.key+"/") {
			n.entries = append(n.entries, entry{key: key, value: *v})
		}
	}
	slices.SortFunc(n.entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	return n
}
