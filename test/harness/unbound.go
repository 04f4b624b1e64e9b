package harness

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"
)

const unboundConfig = `remote-control:
 control-enable: no
server:
 interface: %s
 username: ""
 chroot: ""
 directory: %q
 pidfile: ""
 use-syslog: no
 root-hints: root.hints
 do-not-query-localhost: no
 access-control: 127.0.0.0/8 allow
`

// StartUnbound runs a resolver with an empty cache on port 53 of the address. It starts from dir/root.hints, and
// validates if anchor holds a DS record. Options are further lines for its server clause.
func StartUnbound(t T, dir, address, anchor string, options ...string) *Process {
	t.Helper()
	config := fmt.Sprintf(unboundConfig, address, dir)
	if anchor != "" {
		config += fmt.Sprintf(" trust-anchor: %q\n", strings.Join(strings.Fields(anchor), " "))
	}
	for _, option := range options {
		config += " " + option + "\n"
	}
	file := filepath.Join(dir, "unbound-"+address+".conf")
	WriteFile(t, file, config)
	return Start(t, dir, func() error {
		_, err := Ask(net.JoinHostPort(address, "53"), "localhost", "A")
		return err
	}, "unbound", "-d", "-c", file)
}
