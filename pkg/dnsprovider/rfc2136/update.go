package rfc2136

import (
	"fmt"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	// maxValues is BIND's default for max-records-per-type.
	maxValues = 100
	// roomInUpdate leaves space for the zone's name, its SOA record and the signature, at their longest.
	roomInUpdate = dns.MaxMsgSize - 1500
)

// Check implements dnsprovider.Provider.
func (*Provider) Check(changes []dnsprovider.Change) error {
	if len(changes) == 0 {
		return nil
	}
	edits := editsOf(changes)
	for _, change := range changes {
		set := change.Set()
		switch {
		case set.Alias != nil:
			return fmt.Errorf("%s %s is an alias, which only Route 53 can hold", set.Name, set.Type)
		case change.New != nil && len(set.Values) > maxValues:
			return fmt.Errorf("%s %s has %d values, and BIND takes %d in a set", set.Name, set.Type, len(set.Values), maxValues)
		case change.New != nil && len(lists.SortedSet(lists.Map(set.Values, strings.ToLower))) < len(lists.SortedSet(set.Values)):
			// No prerequisite is ever met by such a set there.
			return fmt.Errorf("%s %s has values that differ only in letter case, and PowerDNS could never change or delete it",
				set.Name, set.Type)
		}
	}
	for _, e := range edits {
		for _, old := range e.sets(oldOf) {
			records, err := recordsOf(old)
			if err != nil {
				return err
			}
			e.stored = append(e.stored, records...)
		}
	}
	// The zone is not known here. The names share it, and at most that much more.
	update, err := updateOf(dnsname.CommonAncestor(lists.Map(edits, (*edit).name)), edits)
	if err != nil {
		return err
	}
	if size := update.Len(); size > roomInUpdate {
		return fmt.Errorf("with their old values they take %d bytes, and one update has room for %d", size, roomInUpdate)
	}
	return nil
}

// edit is a batch's changes at one name.
type edit struct {
	changes []dnsprovider.Change
	// stored are the name's records as the server has them. A prerequisite must split a TXT value just as they do.
	stored []dns.RR
	// clearsName has the name deleted as a whole, and not set by set.
	clearsName bool
}

func editsOf(changes []dnsprovider.Change) []*edit {
	byName := lists.GroupBy(changes, func(change dnsprovider.Change) string { return change.Set().Name })
	return lists.Map(byName, func(atName []dnsprovider.Change) *edit { return &edit{changes: atName} })
}

func (e *edit) name() string { return e.changes[0].Set().Name }

func oldOf(change dnsprovider.Change) *dnsprovider.RecordSet { return change.Old }
func newOf(change dnsprovider.Change) *dnsprovider.RecordSet { return change.New }

func isCNAME(set *dnsprovider.RecordSet) bool { return set.Type == "CNAME" }

// sets returns the old ones or the new ones.
func (e *edit) sets(side func(dnsprovider.Change) *dnsprovider.RecordSet) []*dnsprovider.RecordSet {
	return lists.Filter(lists.Map(e.changes, side), func(set *dnsprovider.RecordSet) bool { return set != nil })
}

func (e *edit) hadCNAME() bool  { return slices.ContainsFunc(e.sets(oldOf), isCNAME) }
func (e *edit) getsCNAME() bool { return slices.ContainsFunc(e.sets(newOf), isCNAME) }

func (e *edit) deletes(recordType string) bool {
	return slices.ContainsFunc(e.changes, func(c dnsprovider.Change) bool { return c.New == nil && c.Old.Type == recordType })
}

// retargets reports whether a CNAME gets another target, and not just another TTL.
func (e *edit) retargets() bool {
	return slices.ContainsFunc(e.changes, func(c dnsprovider.Change) bool {
		return c.Old != nil && c.New != nil && isCNAME(c.New) && !slices.Equal(c.Old.Values, c.New.Values)
	})
}

// turnsIntoCNAME reports whether a CNAME takes the place of other sets.
func (e *edit) turnsIntoCNAME() bool { return e.getsCNAME() && !e.hadCNAME() && len(e.sets(oldOf)) > 0 }

// checkStored returns a conflict if the old sets are not the stored ones. The prerequisites test that
// again, but servers do not compare TTLs, and PowerDNS not letter case.
func (e *edit) checkStored() error {
	for _, old := range e.sets(oldOf) {
		if !setAt(e.stored, rrset.KeyOf(old)).Equal(old) {
			return fmt.Errorf("%s %s: %w", old.Name, old.Type, dnsprovider.ErrConflict)
		}
	}
	// Knot and BIND would drop one of the two, and make the rest of the update.
	left := lists.Filter(e.stored, func(rr dns.RR) bool {
		isItsSet := func(old *dnsprovider.RecordSet) bool { return typeCalled(old.Type) == typeOf(rr) }
		return !slices.ContainsFunc(e.sets(oldOf), isItsSet)
	})
	if e.getsCNAME() && len(left)+len(e.sets(newOf)) > 1 {
		return fmt.Errorf("%s would have a CNAME beside other records: %w", e.name(), dnsprovider.ErrConflict)
	}
	return nil
}

// updateOf returns the message for a batch. All its deletions come before its additions.
func updateOf(zone string, edits []*edit) (*dns.Msg, error) {
	update := newUpdate(zone)
	for _, e := range edits {
		e.require(update)
		e.remove(update)
	}
	for _, e := range edits {
		for _, set := range e.sets(newOf) {
			records, err := recordsOf(set)
			if err != nil {
				return nil, err
			}
			update.Insert(records)
		}
	}
	return update, nil
}

// require adds the prerequisites: each old set by value, each new one absent, and nothing that a CNAME would clash with.
func (e *edit) require(update *dns.Msg) {
	var absentTypes []uint16
	for _, change := range e.changes {
		rrtype := typeCalled(change.Set().Type)
		if change.Old == nil {
			absentTypes = append(absentTypes, rrtype)
		} else {
			update.Used(lists.Map(recordsAt(e.stored, e.name(), rrtype), dns.Copy))
		}
	}
	if e.deletes("NS") && !e.deletes("DS") {
		// BIND would delete that with the NS set.
		absentTypes = append(absentTypes, dns.TypeDS)
	}
	switch {
	case e.turnsIntoCNAME():
		absentTypes = append(absentTypes, typesLacking(e.stored, commonTypes)...)
	case len(e.sets(oldOf)) > 0:
		// An old set shows that the name has no CNAME, or only that.
	case e.getsCNAME():
		update.NameNotUsed(bare(e.name(), dns.TypeANY))
		return
	default:
		absentTypes = append(absentTypes, dns.TypeCNAME)
	}
	update.RRsetNotUsed(bare(e.name(), absentTypes...))
}

// remove deletes each old set, even one that is added again: Knot would keep the TTL of a value that it has.
func (e *edit) remove(update *dns.Msg) {
	switch {
	case e.clearsName:
		update.RemoveName(bare(e.name(), dns.TypeANY))
	case e.retargets():
		// Adding a CNAME replaces the old one.
	default:
		for _, old := range e.sets(oldOf) {
			update.RemoveRRset(bare(old.Name, typeCalled(old.Type)))
		}
	}
}
