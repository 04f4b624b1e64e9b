package harness

import (
	"fmt"
	"path/filepath"
)

const knotConfig = `server:
  rundir: %[1]q
  listen: %[2]s@%[3]s
  udp-workers: 1
  tcp-workers: 1
  background-workers: 1
control:
  listen: knot.sock
log:
  - target: stderr
    any: info
database:
  storage: %[1]q
  journal-db-mode: asynchronous
key:
  - id: %[4]s
    algorithm: hmac-sha256
    secret: %[5]s
`

// StartKnot runs Knot in dir, and returns once it serves the zones.
func StartKnot(t T, dir string, opts PrimaryOptions) *Primary {
	t.Helper()
	p := newPrimary(t, dir, opts)
	config := fmt.Sprintf(knotConfig, dir, p.host, p.port, KeyName, p.Secret)
	settings := fmt.Sprintf("    zonefile-sync: -1\n    dnssec-signing: %t\n", opts.Signed)
	if from := opts.SecondaryOf; from != nil {
		config += fmt.Sprintf("remote:\n  - id: primary\n    address: %s@%s\n    key: %s\n", from.host, from.port, KeyName)
		settings += "    master: primary\n"
	}

	config += fmt.Sprintf("acl:\n  - id: transfer\n    key: %s\n    action: transfer\n", KeyName)
	config += fmt.Sprintf("  - id: update\n    key: %s\n    action: update\n", KeyName)
	if opts.Grant != "" {
		config += fmt.Sprintf("    update-owner: name\n    update-owner-match: sub-or-equal\n    update-owner-name: %s.\n", opts.Grant)
	}
	if opts.KnotTypes != "" {
		config += fmt.Sprintf("    update-type: [%s]\n", opts.KnotTypes)
	}
	switch {
	case opts.SecondaryOf != nil:
		settings += "    acl: transfer\n"
	case opts.NoTransfer:
		settings += "    acl: update\n"
	default:
		settings += "    acl: [update, transfer]\n"
	}

	config += "zone:\n"
	for zone := range opts.Zones {
		config += fmt.Sprintf("  - domain: %q\n    file: %q\n%s", zone, p.zoneFile(zone), settings)
	}
	path := filepath.Join(dir, "knot.conf")
	WriteFile(t, path, config)
	return p.start(t, opts, "knotd", "-c", path)
}
