package rfc2136

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/miekg/dns"
)

const (
	// patience is how long the server may take to accept a connection, or to send its next message.
	patience = 30 * time.Second
	// idleLife is long enough for the calls of one step of a run, and too short for a firewall to forget the connection.
	idleLife = time.Second
	// fudge is how many seconds the two clocks may differ by.
	fudge = 300
)

// connection is a TCP connection on which requests are signed and replies verified. The library's
// own keeps one signature at a time, and so cannot have several requests under way.
type connection struct {
	net.Conn
	key    key
	reader *bufio.Reader
	lastID uint16
	// keep calls off what would close the connection: the end of its call's context, or while it is idle a timer.
	// It returns false if that is too late.
	keep func() bool
}

// request is a message as it is sent, after its length.
type request struct {
	wire []byte
	id   uint16
	mac  string
}

var errTooLarge = fmt.Errorf("one update has room for %d bytes", dns.MaxMsgSize)

func (p *Provider) dial(ctx context.Context) (*connection, error) {
	dialer := net.Dialer{Timeout: patience}
	conn, err := dialer.DialContext(ctx, "tcp", p.server)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the DNS server: %w", err)
	}
	c := &connection{Conn: conn, key: p.key, reader: bufio.NewReader(promptReader(conn))}
	c.keep = context.AfterFunc(ctx, c.close)
	return c, nil
}

// park leaves a connection for the next call.
func (p *Provider) park(c *connection) {
	if !c.keep() {
		return
	}
	c.keep = time.AfterFunc(idleLife, c.close).Stop
	select {
	case p.idle <- c:
	default:
		c.close()
	}
}

// unpark returns an idle connection, or nil.
func (p *Provider) unpark(ctx context.Context) *connection {
	for {
		select {
		case c := <-p.idle:
			if c.keep() {
				c.keep = context.AfterFunc(ctx, c.close)
				return c
			}
		default:
			return nil
		}
	}
}

func (c *connection) close() {
	_ = c.Close() // All that matters has been read, or has failed.
}

func (c *connection) sign(message *dns.Msg) (request, error) {
	c.lastID++
	signed := *message
	signed.Id, signed.Compress = c.lastID, true
	signed.SetTsig(dns.Fqdn(c.key.name), dns.Fqdn(c.key.algorithm), fudge, time.Now().Unix())
	wire, mac, err := dns.TsigGenerate(&signed, c.key.secret, "", false)
	if err != nil {
		return request{}, err
	}
	if len(wire) > dns.MaxMsgSize {
		return request{}, errTooLarge
	}
	return request{wire: append(binary.BigEndian.AppendUint16(nil, uint16(len(wire))), wire...), id: signed.Id, mac: mac}, nil
}

func (c *connection) send(wire []byte) error {
	if err := c.SetWriteDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	_, err := c.Write(wire)
	return err
}

// receive returns the next message, and its bytes for verify.
func (c *connection) receive() (*dns.Msg, []byte, error) {
	if err := c.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return nil, nil, err
	}
	var length uint16
	if err := binary.Read(c.reader, binary.BigEndian, &length); err != nil {
		return nil, nil, err
	}
	wire := make([]byte, length)
	if _, err := io.ReadFull(c.reader, wire); err != nil {
		return nil, nil, err
	}
	reply := new(dns.Msg)
	if err := reply.Unpack(wire); err != nil {
		return nil, nil, fmt.Errorf("a malformed reply: %w", err)
	}
	if !reply.Response || reply.Truncated {
		return nil, nil, errors.New("a message that is not a whole reply")
	}
	return reply, wire, nil
}

// verify lets a failure pass unsigned, as servers send it so if they do not accept the key. mac is that
// of the request, or of the message before in a transfer.
func (c *connection) verify(reply *dns.Msg, wire []byte, mac string, continuesTransfer bool) error {
	if !isAnswer(reply) && !isUnmetPrerequisite(reply) {
		return nil
	}
	switch err := dns.TsigVerify(wire, c.key.secret, mac, continuesTransfer); {
	case err == nil:
		return nil
	case errors.Is(err, dns.ErrTime):
		return errClock
	}
	return errUnsigned
}

var (
	errClock    = fmt.Errorf("the clocks of this machine and the server differ by more than %d s; set both by NTP", fudge)
	errUnsigned = errors.New("its reply is not signed with the TSIG key, so it is not the zone's authoritative server; " +
		"name the primary, and not a resolver or a proxy")
)

// exchange sends the messages in one write, and fills in the reply to each as it comes, in any order.
func (c *connection) exchange(messages, replies []*dns.Msg) error {
	var wire []byte
	places, macs := map[uint16]int{}, make([]string, len(messages))
	for i, message := range messages {
		request, err := c.sign(message)
		if err != nil {
			return err
		}
		wire, places[request.id], macs[i] = append(wire, request.wire...), i, request.mac
	}
	if err := c.send(wire); err != nil {
		return err
	}
	for len(places) > 0 {
		reply, wire, err := c.receive()
		if err != nil {
			return err
		}
		i, isAwaited := places[reply.Id]
		if !isAwaited {
			return errors.New("a reply to nothing that was asked")
		}
		if err := c.verify(reply, wire, macs[i], false); err != nil {
			return err
		}
		replies[i] = reply
		delete(places, reply.Id)
	}
	return nil
}
