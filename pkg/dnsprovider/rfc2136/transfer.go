package rfc2136

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/miekg/dns"
)

// transfer calls visit for each record of the zone but the signer's. If it fails, those so far are only a part.
func (s *session) transfer(ctx context.Context, visit func(dns.RR)) error {
	slog.Debug(fmt.Sprintf("%s: AXFR of %s", s.server, s.zone))
	// The connection so far may have been idle for too long, and a server may close it after a transfer.
	s.hangUp()
	if err := s.connect(ctx); err != nil {
		return err
	}
	refusal, err := s.conn.transfer(s.zone, visit)
	if err != nil {
		return s.broken(ctx, err)
	}
	s.hangUp()
	if refusal != nil {
		return s.transferFailure(ctx, refusal)
	}
	return nil
}

// transfer reads from the zone's SOA record to its repetition, or to a message that says why not.
func (c *connection) transfer(zone string, visit func(dns.RR)) (refusal *dns.Msg, err error) {
	request, err := c.sign(question{zone, dns.TypeAXFR}.query())
	if err != nil {
		return nil, err
	}
	if err := c.send(request.wire); err != nil {
		return nil, err
	}
	for mac, hasBegun := request.mac, false; ; {
		reply, wire, err := c.receive()
		if err != nil {
			return nil, err
		}
		if reply.Rcode != dns.RcodeSuccess {
			return reply, nil
		}
		if reply.IsTsig() == nil {
			return nil, errUnsigned
		}
		if err := c.verify(reply, wire, mac, hasBegun); err != nil {
			return nil, err
		}
		mac = reply.IsTsig().MAC
		for _, rr := range reply.Answer {
			switch isSOA := typeOf(rr) == dns.TypeSOA && ownerOf(rr) == zone; {
			case isSOA && hasBegun:
				return nil, nil
			case !isSOA && !hasBegun:
				return nil, errors.New("a transfer that does not begin with the zone's SOA record")
			case !isSigners(typeOf(rr)):
				visit(rr)
			}
			hasBegun = true
		}
	}
}
