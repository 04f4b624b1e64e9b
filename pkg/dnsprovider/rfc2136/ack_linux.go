package rfc2136

import (
	"io"
	"net"
	"syscall"
)

// promptReader acknowledges what has come before it waits for more. All three servers hold back further
// replies until the first is acknowledged (Nagle's algorithm), which Linux would put off for 40 ms.
func promptReader(conn net.Conn) io.Reader {
	if tcp, ok := conn.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			return quickAcks{tcp, raw}
		}
	}
	return conn
}

type quickAcks struct {
	conn io.Reader
	raw  syscall.RawConn
}

func (q quickAcks) Read(buffer []byte) (int, error) {
	// The option does not last. If it cannot be set, the read is only slower.
	_ = q.raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) })
	return q.conn.Read(buffer)
}
