// Package dnswalk asks DNS servers directly, from the root down, and trusts each only for what it
// has authority over.
package dnswalk

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/util/loglevel"
	"github.com/dnsctl/dnsctl/internal/util/retry"
)

const (
	// A question is sent udpTries times, resendAfter apart, and a reply to any of them counts.
	udpTries    = 3
	resendAfter = time.Second
	tcpTimeout  = udpTries * resendAfter
	// udpSize avoids fragmentation on nearly every path.
	udpSize = 1232
)

// Why a server gave no reply.
var (
	ErrSilent        = errors.New("does not answer")
	ErrClosed        = errors.New("refuses the connection")
	ErrNoRoute       = errors.New("cannot be reached from here")
	ErrOtherQuestion = errors.New("replies to another question than it was asked")
	// ErrLimit is wrapped where dnsctl stopped at one of its own bounds.
	ErrLimit = errors.New("more than dnsctl follows")

	errStopped = errors.New("had not answered when the run was stopped")
)

// Unasked reports whether an error says nothing of the server, only that it could not be asked.
func Unasked(err error) bool {
	return errors.Is(err, ErrSilent) || errors.Is(err, ErrNoRoute) || errors.Is(err, ErrLimit) || errors.Is(err, errStopped)
}

// Question is one query to one server.
type Question struct {
	Server netip.AddrPort
	Name   string
	Type   uint16
	// TCP does not try UDP first.
	TCP bool
	// Recursive asks for recursion, and Unchecked for no DNSSEC validation.
	Recursive, Unchecked bool
	// Repeated tells a second asking from the first, whose reply is remembered.
	Repeated bool
}

func (q Question) isAboutKeys() bool { return q.Type == dns.TypeDNSKEY || q.Type == dns.TypeDS }

// exchange sends each question once.
func (n *network) exchange(ctx context.Context, q Question) (*dns.Msg, error) {
	return n.replies.Get(q, func() (*dns.Msg, error) { return n.exchangeNow(ctx, q) })
}

func (n *network) exchangeNow(ctx context.Context, q Question) (*dns.Msg, error) {
	query := new(dns.Msg).SetQuestion(dns.Fqdn(q.Name), q.Type).SetEdns0(udpSize, true)
	query.RecursionDesired, query.CheckingDisabled = q.Recursive, q.Unchecked
	reply, err := n.deliver(ctx, q, query)
	if err == nil && reply.Rcode == dns.RcodeFormatError {
		// A server from before EDNS.
		query.Extra = nil
		reply, err = n.deliver(ctx, q, query)
	}
	if err != nil {
		slog.Log(ctx, loglevel.Request, fmt.Sprintf("%s %s at %s: %v", q.Name, dns.Type(q.Type), q.Server, err))
		return nil, err
	}
	slog.Log(ctx, loglevel.Request, fmt.Sprintf("%s %s at %s: %s", q.Name, dns.Type(q.Type), q.Server, dns.RcodeToString[reply.Rcode]))
	return reply, nil
}

func (n *network) deliver(ctx context.Context, q Question, query *dns.Msg) (*dns.Msg, error) {
	if q.TCP {
		return n.send(ctx, route{"tcp", q.Server}, query)
	}
	reply, err := n.send(ctx, route{"udp", q.Server}, query)
	if err != nil || !reply.Truncated {
		return reply, err
	}
	reply, err = n.send(ctx, route{"tcp", q.Server}, query)
	if err != nil {
		return nil, fmt.Errorf("truncates its answer, and over TCP it %w", err)
	}
	return reply, nil
}

// route is one way to a server. A firewall may let one transport through and not the other.
type route struct {
	transport string
	server    netip.AddrPort
}

// roundTrip starts afresh after a reply to another question, as Unbound does. A right one behind it does not count.
func (r route) roundTrip(ctx context.Context, query *dns.Msg) (reply *dns.Msg, err error) {
	err = retry.Policy{Tries: udpTries}.Do(ctx, func() (again bool, err error) {
		reply, err = r.askOnNewSocket(ctx, query)
		return errors.Is(err, ErrOtherQuestion), err
	})
	return reply, err
}

func (r route) askOnNewSocket(ctx context.Context, query *dns.Msg) (*dns.Msg, error) {
	tries, patience := udpTries, resendAfter
	if r.transport == "tcp" {
		tries, patience = 1, tcpTimeout
	}
	deadline := time.Now().Add(patience)
	socket, err := (&net.Dialer{Deadline: deadline}).DialContext(ctx, r.transport, r.server.String())
	if err != nil {
		return nil, explain(err)
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()

	conn := &dns.Conn{Conn: socket, UDPSize: dns.MaxMsgSize}
	var reply *dns.Msg
	// The wait for a reply is the pause. One socket serves all tries, so that a late reply still counts.
	err = retry.Policy{Tries: tries}.Do(ctx, func() (again bool, err error) {
		if err := errors.Join(conn.SetDeadline(deadline), conn.WriteMsg(query)); err != nil {
			return false, err
		}
		reply, err = receive(conn, query)
		deadline = deadline.Add(patience)
		return errors.Is(err, os.ErrDeadlineExceeded), err
	})
	if err != nil && !errors.Is(err, ErrOtherQuestion) {
		return nil, explain(err)
	}
	return reply, err
}

// receive passes over anything that is not a reply with this query's ID.
func receive(conn *dns.Conn, query *dns.Msg) (*dns.Msg, error) {
	for {
		packet, err := conn.ReadMsgHeader(nil)
		if errors.Is(err, dns.ErrShortRead) {
			continue
		}
		if err != nil {
			return nil, err
		}
		reply := new(dns.Msg)
		// A truncated reply may be cut in the middle of a record.
		err = reply.Unpack(packet)
		readable := err == nil || reply.Truncated
		if !readable || !reply.Response || reply.Id != query.Id {
			continue
		}
		if !sameQuestion(reply, query) {
			return nil, ErrOtherQuestion
		}
		return reply, nil
	}
}

func sameQuestion(reply, query *dns.Msg) bool {
	if len(reply.Question) == 0 {
		// Refusals often leave the question out.
		return reply.Truncated || !isAnswerOrDenial(reply)
	}
	got, asked := reply.Question[0], query.Question[0]
	return got.Qtype == asked.Qtype && strings.EqualFold(got.Name, asked.Name)
}

func explain(err error) error {
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return ErrClosed
	case HasNoRoute(err), errors.Is(err, syscall.EPERM), errors.Is(err, syscall.EACCES):
		return ErrNoRoute
	}
	return ErrSilent
}

// HasNoRoute reports whether a socket failed because this machine has no way to such an address.
func HasNoRoute(err error) bool {
	return errors.Is(err, syscall.ENETUNREACH) || errors.Is(err, syscall.EADDRNOTAVAIL) || errors.Is(err, syscall.EAFNOSUPPORT)
}
