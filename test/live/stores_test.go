package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/harness"
)

const (
	zoneName   = "acme-shop.example"
	zoneID     = "Z0ACMESHOP"
	account    = "210987654321"
	role       = "arn:aws:iam::" + account + ":role/dns-admin"
	externalID = "open-sesame"
	project    = "acme-prod"
	keyID      = "AKIAIOSFODNN7EXAMPLE"
	secretKey  = "not-for-the-report"
)

// asCommand makes the test binary act as the command, so that it can be sent signals.
const asCommand = "DNSCTL_TEST_AS_LIVE"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

// fault is what becomes of a write.
type fault int

const (
	none fault = iota
	deny
	loseReply
)

// store holds a zone with other people's records, some at names that the suite also uses.
type store struct {
	url string
	env []string
	// content returns all that the store holds.
	content func() string
	// onWrite runs before each write. It is nil on zone files.
	onWrite func(decide func() fault)
}

var (
	neighbours = []string{"api." + zoneName, "api.c1." + zoneName, "dev." + zoneName, "*." + zoneName, "dnsctl-live-other." + zoneName}
	clouds     = map[string]func(*testing.T) store{"route53": route53, "clouddns": cloudDNS}
)

func route53(t *testing.T) store {
	_, s := startRoute53(t)
	return s
}

func startRoute53(t *testing.T) (*fakeaws.Server, store) {
	aws := fakeaws.Start()
	t.Cleanup(aws.Close)
	aws.AddRole(role, fakeaws.Role{Account: account, ExternalID: externalID})
	zone := aws.AddZone(fakeaws.Zone{ID: zoneID, Name: zoneName, Account: account})
	for _, name := range neighbours {
		zone.Put(fakeaws.NewSet(name, 300, "A", "198.51.100.1"))
	}
	return aws, store{
		url: "route53://?role=" + role + "&externalID=" + externalID,
		env: append(testenv.Env(aws.URL), "AWS_ACCESS_KEY_ID="+keyID, "AWS_SECRET_ACCESS_KEY="+secretKey),
		content: func() (all string) {
			for _, zone := range aws.Zones(zoneName) {
				all += zone.Dump()
			}
			return all
		},
		onWrite: func(decide func() fault) {
			aws.Intercept(func(call fakeaws.Call) fakeaws.Fault {
				if call.Action == "route53:ChangeResourceRecordSets" {
					return map[fault]fakeaws.Fault{deny: fakeaws.Deny, loseReply: fakeaws.LoseReply}[decide()]
				}
				requireRead(t, call.Action)
				return fakeaws.None
			})
		},
	}
}

func cloudDNS(t *testing.T) store {
	gcp := fakegcp.Start()
	t.Cleanup(gcp.Close)
	zone := gcp.AddZone(project, fakegcp.ManagedZone{Name: "shop-zone", DNSName: zoneName + "."})
	for _, name := range neighbours {
		zone.Put(fakegcp.NewSet(name, 300, "A", "198.51.100.1"))
	}
	return store{
		url:     "clouddns://" + project + "?endpoint=" + gcp.URL,
		content: zone.Dump,
		onWrite: func(decide func() fault) {
			gcp.Intercept(func(id string) fakegcp.Fault {
				if id == "dns.changes.create" {
					return map[fault]fakegcp.Fault{deny: fakegcp.Deny, loseReply: fakegcp.LoseReply}[decide()]
				}
				requireRead(t, id)
				return fakegcp.None
			})
		},
	}
}

func requireRead(t *testing.T, call string) {
	if !regexp.MustCompile(`:(Get|List|AssumeRole)|\.(get|list)$`).MatchString(call) {
		t.Errorf("%s is neither a read nor a change of records", call)
	}
}

func zoneFiles(t *testing.T) store { return zoneFilesIn(t, t.TempDir()) }

func zoneFilesIn(t *testing.T, dir string) store {
	text := "@ 60 SOA ns.example.net. host.example.net. 1 7 7 7 7\n@ 60 NS ns.example.net. ; ours\n"
	for _, name := range neighbours {
		text += name + ". 300 A 198.51.100.1\n"
	}
	harness.WriteFile(t, filepath.Join(dir, "db."+zoneName), text)
	return store{
		url: "coredns+file://" + dir + "?port=5353&plugins=log",
		content: func() (all string) {
			entries, err := os.ReadDir(dir)
			if err != nil {
				t.Fatal(err)
			}
			for _, entry := range entries {
				// Every run of dnsctl leaves its lock file.
				if entry.Name() != ".dnsctl.lock" {
					all += entry.Name() + "\n" + harness.ReadFile(t, filepath.Join(dir, entry.Name()))
				}
			}
			return regexp.MustCompile(`\d+ 7 7 7 7`).ReplaceAllString(all, "SERIAL 7 7 7 7")
		},
	}
}

// command runs the command on the store, which must hold the same when the test ends.
func (s store) command(t *testing.T) harness.CLI {
	before := s.content()
	t.Cleanup(func() {
		if after := s.content(); after != before {
			t.Errorf("the store held\n%s\nand now holds\n%s", before, after)
		}
	})
	return s.uncheckedCommand(t)
}

func (s store) uncheckedCommand(t *testing.T) harness.CLI {
	return harness.CLI{T: t, Env: append(s.env, asCommand+"=1"), Wrapper: os.Args[:1]}
}

// requireReport requires that the output ends with a report that matches each pattern and names no account.
func requireReport(t *testing.T, output string, patterns ...string) (report string) {
	t.Helper()
	_, report, _ = strings.Cut(output, "--- dnsctl live report ---\n")
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(report) {
			t.Errorf("the report has no %q:\n%s", pattern, output)
		}
	}
	for _, private := range []string{account, "dns-admin", externalID, project, keyID, secretKey, zoneID, "shop", "127.0.0.1"} {
		if strings.Contains(report, private) {
			t.Errorf("the report has %q:\n%s", private, report)
		}
	}
	return report
}

func requireAllHeld(t *testing.T, output string) {
	t.Helper()
	report := requireReport(t, output, "^held +a stale old is refused$", "^held +a cluster's life", "^Clean-up: nothing is left.$")
	if strings.Contains(report, string(broken)) || strings.Contains(report, "\n"+string(unknown)) {
		t.Errorf("not all held:\n%s", report)
	}
}
