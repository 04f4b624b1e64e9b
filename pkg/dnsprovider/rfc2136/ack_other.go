//go:build !linux

package rfc2136

import (
	"io"
	"net"
)

// promptReader has nothing to add: only Linux lets a program ask for acknowledgements at once.
func promptReader(conn net.Conn) io.Reader { return conn }
