package rfc2136

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/retry"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// untilServed gives a server some seconds to answer with an update. BIND with inline-signing does so
// only once it has signed it.
var untilServed = retry.Policy{Tries: 10, FirstPause: 10 * time.Millisecond, LongestPause: 2 * time.Second}

// Apply implements dnsprovider.Provider, with one update, which it reads back.
//
// An old set's TTL is compared just before the update, and not in one step with it.
func (p *Provider) Apply(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (dnsprovider.Receipt, error) {
	if err := errors.Join(p.Check(changes), checkInZone(zone.Name, changes)); err != nil || len(changes) == 0 {
		return dnsprovider.Receipt{}, err
	}
	s, err := p.begin(ctx, zone.Name)
	if err != nil {
		return dnsprovider.Receipt{}, err
	}
	defer s.end()
	update, err := s.prepare(ctx, editsOf(changes))
	if err == nil {
		err = s.write(ctx, update)
	}
	if err == nil {
		err = delivery.Unfinished(s.readBack(ctx, changes))
	}
	return dnsprovider.Receipt{}, err
}

func checkInZone(zone string, changes []dnsprovider.Change) error {
	for _, change := range changes {
		key := rrset.KeyOf(change.Set())
		if !dnsname.Within(key.Name, zone) {
			return fmt.Errorf("%s is not in the zone %s", key.Name, zone)
		}
		if reason := whyReadOnly(zone, key); reason != "" {
			return fmt.Errorf("%s %s cannot be changed: %s", key.Name, key.Type, reason)
		}
	}
	return nil
}

func (s *session) stored(ctx context.Context, names []string) (map[string][]dns.RR, error) {
	nodes, err := s.read(ctx, names)
	byName := map[string][]dns.RR{}
	for _, n := range nodes {
		byName[n.name] = n.records
	}
	return byName, err
}

// prepare reads the names that lose a set, and returns the update. The read also shows that the server
// accepts the key, before it is given anything that it could act on.
func (s *session) prepare(ctx context.Context, edits []*edit) (*dns.Msg, error) {
	losing := lists.Filter(edits, func(e *edit) bool { return len(e.sets(oldOf)) > 0 })
	stored, err := s.stored(ctx, lists.Map(losing, (*edit).name))
	if err != nil {
		return nil, err
	}
	for _, e := range edits {
		e.stored = stored[e.name()]
		if err := e.checkStored(); err != nil {
			return nil, err
		}
	}
	if s.showsAllTypes {
		return updateOf(s.zone, edits)
	}
	if err := s.clearSigned(ctx, edits); err != nil {
		return nil, err
	}

	// A set that was not read would be cleared with the name, or make the server drop the CNAME.
	turning := lists.Filter(edits, (*edit).turnsIntoCNAME)
	for _, e := range turning {
		hasMore, err := s.hasUnseenType(ctx, &node{name: e.name(), records: e.stored})
		if err != nil {
			return nil, err
		}
		if hasMore {
			return nil, s.unseenSet(ctx, e.name())
		}
	}
	update, err := updateOf(s.zone, edits)
	if err == nil && len(turning) > 0 {
		// The SOA record is from before the read, so no set can have been added since.
		update.Used([]dns.RR{dns.Copy(s.soa)})
	}
	return update, err
}

// clearSigned marks the names to delete as a whole: Knot drops a CNAME if the signatures of the sets that
// it replaces are still there. No other name is marked, since a grant by type does not cover that.
func (s *session) clearSigned(ctx context.Context, edits []*edit) error {
	edits = lists.Filter(edits, func(e *edit) bool { return e.getsCNAME() && len(e.stored) > 0 && !e.retargets() })
	nodes := lists.Map(edits, func(e *edit) *node { return &node{name: e.name()} })
	signed, err := s.failing(ctx, nodes, func(test *dns.Msg, n *node) { test.RRsetNotUsed(bare(n.name, dns.TypeRRSIG, dns.TypeNSEC)) })
	for i, e := range edits {
		e.clearsName = signed[nodes[i]]
	}
	return err
}

// unseenSet is a conflict only if the set may be new, since reading again would not show one of a rare type.
func (s *session) unseenSet(ctx context.Context, name string) error {
	unchanged := newUpdate(s.zone)
	unchanged.Used([]dns.RR{dns.Copy(s.soa)})
	switch isUnchanged, err := s.holds(ctx, unchanged); {
	case err != nil:
		return err
	case !isUnchanged:
		return fmt.Errorf("%s: %w", name, dnsprovider.ErrConflict)
	}
	return fmt.Errorf("%s cannot become a CNAME, since it also has a set of a rare type; find that in the zone, and remove it first", name)
}

// write sends the update once.
func (s *session) write(ctx context.Context, update *dns.Msg) error {
	// Had the server just closed the connection of the reads, the update would seem lost on the way.
	s.hangUp()
	if err := s.connect(ctx); err != nil {
		return err
	}
	slog.Debug(fmt.Sprintf("%s: an update of %s with %d prerequisites and %d edits", s.server, s.zone, len(update.Answer), len(update.Ns)))
	replies := make([]*dns.Msg, 1)
	switch err := s.conn.exchange([]*dns.Msg{update}, replies); {
	case errors.Is(err, errTooLarge):
		return err
	case err != nil:
		return fmt.Errorf("%w: %w", dnsprovider.ErrUncertain, s.broken(ctx, err))
	}
	switch reply := replies[0]; {
	case reply.Rcode == dns.RcodeSuccess:
		return nil
	case isUnmetPrerequisite(reply):
		return fmt.Errorf("%w (%s)", dnsprovider.ErrConflict, codeOf(reply))
	case reply.Rcode == dns.RcodeServerFailure:
		return delivery.Unfinished(s.updateFailure(ctx, update, reply))
	default:
		return s.updateFailure(ctx, update, reply)
	}
}

// readBack is needed because a server acknowledges an update of which it has ignored a part.
func (s *session) readBack(ctx context.Context, changes []dnsprovider.Change) error {
	return untilServed.Do(ctx, func() (bool, error) {
		stored, err := s.stored(ctx, lists.Map(changes, func(change dnsprovider.Change) string { return change.Set().Name }))
		if err != nil {
			return false, fmt.Errorf("the update was accepted, and could not be read back: %w", err)
		}
		changes = lists.Filter(changes, func(change dnsprovider.Change) bool {
			return wasIgnored(change, setAt(stored[change.Set().Name], rrset.KeyOf(change.Set())))
		})
		if len(changes) == 0 {
			return false, nil
		}
		return true, fmt.Errorf("%w: %s %s is not as it was sent to %s; the server's log says why, such as a limit in the key's grant, "+
			"or another writer that undid it at once",
			delivery.ErrPartial, changes[0].Set().Name, changes[0].Set().Type, s.server)
	})
}

// wasIgnored reports whether a set is what ignoring some of a change would leave. A value from
// neither side of the change is that of a later writer.
func wasIgnored(change dnsprovider.Change, now *dnsprovider.RecordSet) bool {
	isForeign := func(value string) bool {
		isIn := func(set *dnsprovider.RecordSet) bool { return set != nil && slices.Contains(set.Values, value) }
		return !isIn(change.Old) && !isIn(change.New)
	}
	return !now.Equal(change.New) && (now == nil || !slices.ContainsFunc(now.Values, isForeign))
}
