package rfc2136

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file asks about stored data by updates that have only prerequisites. They change nothing, not even the serial.

func newUpdate(zone string) *dns.Msg {
	update := new(dns.Msg).SetUpdate(dns.Fqdn(zone))
	update.Compress = true
	return update
}

func isUnmetPrerequisite(reply *dns.Msg) bool {
	return slices.Contains([]int{dns.RcodeNameError, dns.RcodeYXDomain, dns.RcodeYXRrset, dns.RcodeNXRrset}, reply.Rcode)
}

// holds reports whether the zone meets all of the test's prerequisites.
func (s *session) holds(ctx context.Context, test *dns.Msg) (bool, error) {
	reply, err := s.exchangeOne(ctx, test)
	switch {
	case err != nil:
		return false, err
	case reply.Rcode == dns.RcodeSuccess:
		return true, nil
	case isUnmetPrerequisite(reply):
		return false, nil
	}
	return false, s.updateFailure(ctx, test, reply)
}

// failing returns the nodes whose prerequisites are not met. It tries them all at once, and then by halves.
func (s *session) failing(ctx context.Context, nodes []*node, require func(*dns.Msg, *node)) (map[*node]bool, error) {
	failed := map[*node]bool{}
	if len(nodes) == 0 {
		return failed, nil
	}
	test := newUpdate(s.zone)
	for _, n := range nodes {
		require(test, n)
	}
	if len(nodes) == 1 || test.Len() <= roomInUpdate {
		if isMet, err := s.holds(ctx, test); isMet || err != nil {
			return failed, err
		}
	}
	if len(nodes) == 1 {
		return map[*node]bool{nodes[0]: true}, nil
	}
	for half := range slices.Chunk(nodes, (len(nodes)+1)/2) {
		more, err := s.failing(ctx, half, require)
		if err != nil {
			return nil, err
		}
		maps.Copy(failed, more)
	}
	return failed, nil
}

// hasUnseenType reports whether a name has a set beside those that were read. No prerequisite says
// "and nothing else", so it tries every type that there can be, in 13 messages.
func (s *session) hasUnseenType(ctx context.Context, n *node) (bool, error) {
	// Each takes 12 bytes.
	const typesPerTest = 5200
	for types := range slices.Chunk(typesLacking(n.records, dataTypes()), typesPerTest) {
		test := newUpdate(s.zone)
		test.RRsetNotUsed(bare(n.name, types...))
		if isMet, err := s.holds(ctx, test); !isMet || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// dataTypes returns all that a zone's owner can store. Those from 128 to 255 are only for queries (RFC 6895).
func dataTypes() []uint16 {
	types := make([]uint16, math.MaxUint16)
	for i := range types {
		types[i] = uint16(i + 1)
	}
	return lists.Filter(types, func(rrtype uint16) bool {
		return !isSigners(rrtype) && rrtype != dns.TypeOPT && (rrtype < 128 || rrtype > 255)
	})
}
