package harness

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

// An empty security-poll-suffix keeps PowerDNS from asking its makers about its version.
const powerDNSConfig = `launch=gsqlite3
gsqlite3-database=%[1]s/pdns.db
gsqlite3-dnssec=yes
gsqlite3-pragma-synchronous=0
socket-dir=.
local-address=%[2]s
security-poll-suffix=
disable-syslog=yes
distributor-threads=1
signing-threads=1
dnsupdate=yes
forward-dnsupdate=no
dname-processing=yes
allow-axfr-ips=
`

const powerDNSSchema = "/usr/share/pdns-backend-sqlite3/schema/schema.sqlite3.sql"

// StartPowerDNS runs PowerDNS on SQLite in dir, and returns once it serves the zones.
func StartPowerDNS(t T, dir string, opts PrimaryOptions) *Primary {
	t.Helper()
	p := newPrimary(t, dir, opts)
	run := func(program string, args ...string) {
		t.Helper()
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = dir, serverEnv()
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s %q: %v\n%s", program, args, err, output)
		}
	}
	util := func(args ...string) { run("pdnsutil", append([]string{"--config-dir=" + dir}, args...)...) }

	config := fmt.Sprintf(powerDNSConfig, dir, p.Addr)
	if opts.SecondaryOf != nil {
		config += "secondary=yes\n"
	}
	WriteFile(t, filepath.Join(dir, "pdns.conf"), config)
	run("sqlite3", "pdns.db", "PRAGMA synchronous=0", ".read "+powerDNSSchema)
	util("import-tsig-key", KeyName, "hmac-sha256", p.Secret)
	for zone := range opts.Zones {
		if opts.SecondaryOf != nil {
			util("create-secondary-zone", zone, opts.SecondaryOf.Addr)
			util("set-meta", zone, "AXFR-MASTER-TSIG", KeyName)
		} else {
			util("load-zone", zone, p.zoneFile(zone))
		}
		util("set-meta", zone, "TSIG-ALLOW-DNSUPDATE", KeyName)
		if !opts.NoTransfer {
			util("set-meta", zone, "TSIG-ALLOW-AXFR", KeyName)
		}
		if opts.Signed {
			util("secure-zone", zone)
		}
	}
	util("rectify-all-zones")
	return p.start(t, opts, "pdns_server", "--config-dir="+dir)
}
