// Package dnssec decides what a validating resolver makes of the replies on the way to a name. It
// does no I/O.
//
// It starts from the keys that the root itself gives. That finds mistakes and not attacks, and
// works under a private root.
package dnssec

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Reply is one server's answer, with authority, or the reason that there is none.
type Reply struct {
	Server netip.Addr
	Msg    *dns.Msg
	Err    error
}

// Node is a name on the way down.
type Node struct {
	Name string
	// IsCut is true where the name is known to be a zone's top. Another may be one too, if one
	// server has the zones on both sides.
	IsCut bool
	// DS has the replies of the servers above the name, and Keys those of the servers at it.
	DS, Keys []Reply
}

// Trust is how far signatures can be followed from the root.
type Trust struct {
	// Zone is the deepest zone whose keys were verified.
	Zone string
	// Break is nil unless resolvers reject all below it, or it could not be judged.
	Break *Break
	// PassedOver are the breaks at servers that have no signatures, after which resolvers ask another.
	PassedOver []Break
	// Harmless are the breaks below an unsigned zone, where resolvers do not look.
	Harmless []Break
	// Unusable has the DS set of a zone that counts as unsigned because of its algorithms.
	Unusable []*dns.DS
	// Unchecked is a zone whose DS set matches, but whose keys dnsctl cannot use. Nothing from there down is verified.
	Unchecked string
	// SawKeys is true if any zone on the way has keys or a DS set.
	SawKeys bool
	// HasSignedRoot is false where resolvers can validate only from trust anchors further down, which dnsctl does not know.
	HasSignedRoot bool

	// keyring has no keys from the first unsigned zone down.
	keyring
	leadsOn LeadsOn
}

// Break is a zone that the chain of signatures does not reach.
type Break struct {
	Zone string
	// Err is dnswalk.Unasked where the zone could not be judged.
	Err error
	// Parent is the zone above, and ParentServer the server of it that gave DS.
	Parent       string
	ParentServer netip.Addr
	DS           []*dns.DS
	// Server gave Keys. It is not valid if the fault is the parent's.
	Server netip.Addr
	Keys   []*dns.DNSKEY
	// Split is by the zone's keys, or by the DS set if the fault is the parent's.
	Split
}

// FromRoot follows the nodes, which are the root and then each name down to a zone.
func FromRoot(nodes []Node, now time.Time, leadsOn LeadsOn) Trust {
	trust := Trust{keyring: keyring{now: now}, leadsOn: leadsOn}
	root := nodes[0]
	hasKeys := func(r Reply) bool { return r.Err == nil && len(keysIn(r, "")) > 0 }
	if slices.ContainsFunc(root.Keys, hasKeys) || failureOfAll(root.Keys) != nil {
		trust.SawKeys, trust.HasSignedRoot = true, true
		keys, broken := enter(root, Break{}, now)
		trust.keys = keys
		trust = trust.after(broken)
	}
	return trust.Down(nodes[1:])
}

// Down returns the trust further along the way.
func (t Trust) Down(nodes []Node) Trust {
	for _, node := range nodes {
		switch {
		case t.Break != nil:
		case t.IsSecure():
			t = t.belowSigned(node)
		default:
			t = t.belowUnsigned(node)
		}
	}
	return t
}

// IsSecure reports whether resolvers demand signatures at the end of the way.
func (t Trust) IsSecure() bool { return t.Break == nil && len(t.keys) > 0 }

// Verify returns why resolvers reject a reply's answer for a name at the end of the way, or nil.
func (t Trust) Verify(reply *dns.Msg, name string, rrtype uint16) error {
	if !t.IsSecure() {
		return nil
	}
	return t.verifyAnswer(reply, name, rrtype)
}

// belowSigned judges every server's word on the DS set, as a resolver may hear any of them.
func (t Trust) belowSigned(node Node) Trust {
	at := Break{Zone: node.Name, Parent: t.Zone}
	if err := failureOfAll(node.DS); err != nil {
		at.Err = fmt.Errorf("no server of %s says whether it has a DS for it: %w", dnswalk.Display(t.Zone), err)
		t.Break = &at
		return t
	}

	words, rejected := t.wordsOnDS(node)
	t = t.after(rejected)
	if t.Break != nil {
		return t
	}

	var keys []*dns.DNSKEY
	isUnsigned := false
	for _, word := range words {
		at.ParentServer, at.DS = word.server, word.set
		switch {
		case len(usableDS(at.DS)) > 0:
			var broken *Break
			keys, broken = enter(node, at, t.now)
			t = t.after(broken)
		case len(at.DS) > 0:
			t.Unusable, isUnsigned = at.DS, true
		case word.proved == unsignedCut:
			isUnsigned = true
		}
		if t.Break != nil {
			return t
		}
	}
	switch {
	case slices.ContainsFunc(keys, func(key *dns.DNSKEY) bool { return !canVerifyWith(key) }):
		t.Unchecked, t.keys = node.Name, nil
	case keys != nil:
		t.Zone, t.keys = node.Name, keys
	case isUnsigned:
		t.keys = nil
	}
	return t
}

// word is what a server has proved of a DS set.
type word struct {
	server netip.Addr
	set    []*dns.DS
	proved absence
}

// wordsOnDS returns each different reply that resolvers accept, and a break for the others.
func (t Trust) wordsOnDS(node Node) (words []word, rejected *Break) {
	at := Break{Zone: node.Name, Parent: t.Zone}
	groups := agreeing(node.DS, node.Name)
	if len(groups) == 0 && node.IsCut {
		at.Err = ErrNoServer
	}
	for _, group := range groups {
		first := group[0]
		set := dnswalk.Records[*dns.DS](first.Msg.Answer, node.Name)
		proved, err := t.readDS(node, first.Msg)
		for _, reply := range group {
			at.Add(reply.Server, reply.Msg, err == nil)
		}
		if err != nil {
			at.Err, at.ParentServer, at.DS = err, first.Server, set
			continue
		}
		words = append(words, word{first.Server, set, proved})
	}
	if at.Err == nil {
		return words, nil
	}
	return words, &at
}

// readDS verifies a signed zone's reply about a DS set: the set, or the proof that there is none.
func (t Trust) readDS(node Node, reply *dns.Msg) (absence, error) {
	if len(dnswalk.Records[*dns.DS](reply.Answer, node.Name)) > 0 {
		_, err := t.verify(reply.Answer, node.Name, dns.TypeDS)
		return unproven, err
	}
	proved := t.denialsIn(reply).absenceOfDS(node.Name)
	if dnswalk.HasCNAME(reply.Answer, node.Name) && t.verifyAnswer(reply, node.Name, dns.TypeCNAME) == nil {
		proved = noCut
	}
	switch {
	case proved == unproven:
		return proved, fmt.Errorf("%s is signed, and %w", dnswalk.Display(t.Zone), ErrNoProof)
	case proved == noCut && node.IsCut:
		return proved, fmt.Errorf("%s is signed, and %w", dnswalk.Display(t.Zone), ErrNoCut)
	}
	return proved, nil
}

// belowUnsigned looks for a DS set that would break the zone as soon as the way to it is signed.
func (t Trust) belowUnsigned(node Node) Trust {
	for _, group := range agreeing(node.DS, node.Name) {
		reply := group[0]
		set := dnswalk.Records[*dns.DS](reply.Msg.Answer, node.Name)
		if len(usableDS(set)) == 0 {
			continue
		}
		t.SawKeys = true
		_, broken := enter(node, Break{Zone: node.Name, ParentServer: reply.Server, DS: set}, t.now)
		if broken != nil && broken.Server.IsValid() {
			t.Harmless = append(slices.Clip(t.Harmless), *broken)
			break
		}
	}
	t.SawKeys = t.SawKeys || slices.ContainsFunc(node.Keys, func(r Reply) bool { return r.Err == nil && len(keysIn(r, node.Name)) > 0 })
	return t
}

// enter follows the DS set in at to the keys of each of the zone's servers. It returns the keys of those where it holds.
func enter(node Node, at Break, now time.Time) ([]*dns.DNSKEY, *Break) {
	if len(node.Keys) == 0 {
		at.Err = ErrNoServer
		return nil, &at
	}
	if err := failureOfAll(node.Keys); err != nil {
		at.Err = fmt.Errorf("no server gives its keys: %w", err)
		return nil, &at
	}
	var keys []*dns.DNSKEY
	for _, reply := range lists.Filter(node.Keys, isAnswered) {
		err := verifyKeys(node.Name, at.DS, reply.Msg.Answer, now)
		at.Add(reply.Server, reply.Msg, err == nil)
		if err != nil {
			at.Err, at.Server, at.Keys = err, reply.Server, keysIn(reply, node.Name)
			continue
		}
		keys = shared(keys, keysIn(reply, node.Name))
	}
	if at.Err != nil {
		return keys, &at
	}
	return keys, nil
}

// shared keeps the keys that a resolver has whichever server it asked. If that is none, the keys of
// one server will do to fail the others' answers.
func shared(keys, others []*dns.DNSKEY) []*dns.DNSKEY {
	common := lists.Filter(keys, func(key *dns.DNSKEY) bool {
		return slices.ContainsFunc(others, func(other *dns.DNSKEY) bool { return dns.IsDuplicate(key, other) })
	})
	if len(common) == 0 {
		return others
	}
	return common
}

// ErrNoServer is the Err of a zone that has no working server to ask for its keys, or for its DS set.
var ErrNoServer = errors.New("no server could be asked for its keys or its DS set")

func keysIn(reply Reply, zone string) []*dns.DNSKEY {
	return dnswalk.Records[*dns.DNSKEY](reply.Msg.Answer, zone)
}

func isAnswered(reply Reply) bool { return reply.Err == nil }

// failureOfAll is nil if any server answered. A server that was silent might have, so it stands for the rest.
func failureOfAll(replies []Reply) error {
	if len(replies) == 0 || slices.ContainsFunc(replies, isAnswered) {
		return nil
	}
	silent := lists.Find(replies, func(r Reply) bool { return errors.Is(r.Err, dnswalk.ErrSilent) })
	refusing := lists.Find(replies, func(r Reply) bool { return !dnswalk.Unasked(r.Err) })
	worst := cmp.Or(silent, refusing, &replies[0])
	return fmt.Errorf("%s %w", worst.Server, worst.Err)
}

// agreeing groups the replies about a DS set that are the same. A server that has the zone
// and not its parent answers from the wrong side of the cut.
func agreeing(replies []Reply, name string) [][]Reply {
	fromAbove := lists.Filter(replies, func(r Reply) bool {
		return r.Err == nil && len(dnswalk.Records[*dns.SOA](r.Msg.Ns, name)) == 0
	})
	return lists.GroupBy(fromAbove, func(r Reply) string { return fmt.Sprint(r.Msg.Answer, r.Msg.Ns) })
}
