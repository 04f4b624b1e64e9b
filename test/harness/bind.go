package harness

import (
	"cmp"
	"fmt"
	"path/filepath"
)

// Without recursion, validation and notifies, BIND sends nothing of its own accord.
const bindConfig = `include %q;
controls { };
options {
	directory %q;
	listen-on port %s { %s; };
	listen-on-v6 { none; };
	pid-file none;
	session-keyfile none;
	recursion no;
	dnssec-validation no;
	notify no;
	allow-transfer { %s; };
	empty-zones-enable %t;
};
`

// StartBIND runs BIND in dir, and returns once it serves the zones.
func StartBIND(t T, dir string, opts PrimaryOptions) *Primary {
	t.Helper()
	p := newPrimary(t, dir, opts)
	transfer := "key " + KeyName
	if opts.NoTransfer {
		transfer = "none"
	}
	config := fmt.Sprintf(bindConfig, p.KeyFile, dir, p.port, p.host, transfer, opts.EmptyZones)
	var zones, copies string
	for zone := range opts.Zones {
		grant := fmt.Sprintf("update-policy { grant %s subdomain %q ANY; };", KeyName, cmp.Or(opts.Grant, zone))
		settings := "type primary; " + cmp.Or(opts.ZoneOptions, grant)
		if from := opts.SecondaryOf; from != nil {
			settings = fmt.Sprintf("type secondary; primaries { %s port %s key %s; };", from.host, from.port, KeyName)
		}
		if opts.Signed {
			settings += " dnssec-policy default;"
		}
		zones += fmt.Sprintf("zone %q { file %q; %s };\n", zone, p.zoneFile(zone), settings)
		if opts.OtherView {
			WriteFile(t, p.zoneFile(zone)+".copy", opts.Zones[zone])
			copies += fmt.Sprintf("zone %q { file %q; type primary; };\n", zone, p.zoneFile(zone)+".copy")
		}
	}
	if opts.OtherView {
		zones = fmt.Sprintf("view keyed { match-clients { key %s; };\n%s};\nview other {\n%s};\n", KeyName, zones, copies)
	}
	config += zones
	path := filepath.Join(dir, "named.conf")
	WriteFile(t, path, config)
	p.start(t, opts, "named", "-g", "-4", "-n", "1", "-c", path)
	return p
}
