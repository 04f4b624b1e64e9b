package rfc2136

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// window is how many queries are under way at once. They fit in the socket's buffer, so sending them
// never waits for a server that itself waits for its replies to be read.
const window = 128

// session is one call's use of one zone. It has one connection at a time.
type session struct {
	*Provider
	zone string
	conn *connection
	// soa and showsAllTypes are set by each read. The latter is true if an ANY query gets all of a name's
	// sets. Knot gives one (RFC 8482).
	soa           *dns.SOA
	showsAllTypes bool
}

// begin waits for the call's turn. The caller must end the session.
func (p *Provider) begin(ctx context.Context, zone string) (*session, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	select {
	case p.slots <- struct{}{}:
		return &session{Provider: p, zone: zone, conn: p.unpark(ctx)}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *session) end() {
	if s.conn != nil {
		s.park(s.conn)
	}
	<-s.slots
}

func (s *session) connect(ctx context.Context) (err error) {
	if s.conn == nil {
		s.conn, err = s.dial(ctx)
	}
	return err
}

func (s *session) hangUp() {
	if s.conn != nil {
		s.conn.keep()
		s.conn.close()
		s.conn = nil
	}
}

// broken closes a connection that failed, and says why it did.
func (s *session) broken(ctx context.Context, err error) error {
	s.hangUp()
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	if isHangUp(err) {
		return fmt.Errorf("the server %s closed the connection", s.server)
	}
	return fmt.Errorf("the server %s: %w", s.server, err)
}

// exchange returns the reply to each message. They must change nothing, since they may be sent twice.
func (s *session) exchange(ctx context.Context, messages ...*dns.Msg) ([]*dns.Msg, error) {
	replies := make([]*dns.Msg, len(messages))
	for done := 0; done < len(messages); {
		isFresh := s.conn == nil
		if err := s.connect(ctx); err != nil {
			return nil, err
		}
		end := min(done+window, len(messages))
		err := s.conn.exchange(messages[done:end], replies[done:end])
		answered := slices.Index(append(replies[done:end:end], nil), nil)
		done += answered
		switch {
		case err == nil:
		case ctx.Err() == nil && isHangUp(err) && (answered > 0 || !isFresh):
			// A server may close a connection that was idle, or has had its share of queries.
			s.hangUp()
		default:
			return nil, s.broken(ctx, err)
		}
	}
	return replies, nil
}

func isHangUp(err error) bool {
	failure, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork && !failure.Timeout() || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func (s *session) exchangeOne(ctx context.Context, message *dns.Msg) (*dns.Msg, error) {
	replies, err := s.exchange(ctx, message)
	if err != nil {
		return nil, err
	}
	return replies[0], nil
}

// question is a name, in dnsctl's form, and a type.
type question struct {
	name  string
	qtype uint16
}

// query asks for no recursion.
func (q question) query() *dns.Msg {
	return &dns.Msg{Question: []dns.Question{{Name: dns.Fqdn(q.name), Qtype: q.qtype, Qclass: dns.ClassINET}}}
}

func questionsFor(names []string, qtype uint16) []question {
	return lists.Map(names, func(name string) question { return question{name, qtype} })
}

// ask returns an answer or a referral for each question. Any other reply is an error.
func (s *session) ask(ctx context.Context, questions []question) (map[question]*dns.Msg, error) {
	if len(questions) > 0 {
		slog.Debug(fmt.Sprintf("%s: %d queries in %s", s.server, len(questions), s.zone))
	}
	replies, err := s.exchange(ctx, lists.Map(questions, question.query)...)
	if err != nil {
		return nil, err
	}
	answers := make(map[question]*dns.Msg, len(questions))
	for i, q := range questions {
		reply := s.pastCNAMELoop(ctx, q, replies[i])
		// YXDOMAIN is for a name that a DNAME makes too long.
		if !isAnswer(reply) && reply.Rcode != dns.RcodeYXDomain {
			return nil, s.queryFailure(q.name, reply)
		}
		answers[q] = reply
	}
	return answers, nil
}

// pastCNAMELoop replaces a failure that comes from following a CNAME by the answer with just that record.
func (s *session) pastCNAMELoop(ctx context.Context, q question, reply *dns.Msg) *dns.Msg {
	if reply.Rcode != dns.RcodeServerFailure {
		return reply
	}
	alias, err := s.exchangeOne(ctx, question{q.name, dns.TypeCNAME}.query())
	if err != nil || !isAnswer(alias) || len(recordsAt(alias.Answer, q.name, dns.TypeCNAME)) == 0 {
		return reply
	}
	return alias
}
