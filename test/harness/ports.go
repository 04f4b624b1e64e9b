package harness

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
)

// Ports come from below the range that Linux gives to outgoing connections, and none is handed out
// twice, so that nothing takes one between FreePort and the server's start.
const (
	firstPort = 12000
	portCount = 20000
)

var portsTried atomic.Int64

// Go forks once without ForkLock, to see whether the kernel has pidfds. This has it do so before any port is probed.
var forkOnce = sync.OnceFunc(func() { _, _ = os.FindProcess(os.Getpid()) })

// FreePort returns a port of 127.0.0.1 that is free for both TCP and UDP.
func FreePort(t T) int {
	t.Helper()
	forkOnce()
	// A process that another test starts meanwhile would hold the probing socket until its exec, and so keep the port.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for range 100 {
		// Runs side by side start in different places.
		port := firstPort + (os.Getpid()*997+int(portsTried.Add(1)))%portCount
		addr := fmt.Sprint("127.0.0.1:", port)
		tcp, err := net.Listen("tcp", addr)
		if err != nil {
			continue
		}
		udp, err := net.ListenPacket("udp", addr)
		if err == nil {
			err = udp.Close()
		}
		if errors.Join(err, tcp.Close()) == nil {
			return port
		}
	}
	t.Fatalf("no free port")
	return 0
}
