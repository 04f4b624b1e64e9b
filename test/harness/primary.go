package harness

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/miekg/dns"
)

// KeyName is the name of the TSIG key that a Primary knows.
const KeyName = "dnsctl"

// PrimaryOptions describe a server that takes dynamic updates.
type PrimaryOptions struct {
	// Zones has each zone's file, by its name. EmptyZone makes one.
	Zones map[string]string
	// Addr defaults to a free port of 127.0.0.1.
	Addr string
	// Signed has the server sign the zones, and NoTransfer has it refuse AXFR.
	Signed, NoTransfer bool
	// Grant, if set, is the only name at and under which the key may write. PowerDNS has no such setting.
	Grant string
	// KnotTypes, if set, are the only types that Knot lets the key write, such as "A, TXT".
	KnotTypes string
	// SecondaryOf makes the server a secondary of that one, with the same key. The zones' files are then not used.
	SecondaryOf *Primary
	// ZoneOptions are further lines for each zone, in BIND's configuration. They replace the key's right to update.
	ZoneOptions string
	// EmptyZones has BIND make up its built-in empty zones, as it does where it is also a resolver.
	EmptyZones bool
	// OtherView has BIND give the zones only to the key. All other requests get them from a view of their own.
	OtherView bool
}

// Primary is a running BIND, Knot or PowerDNS.
type Primary struct {
	*Process
	// Addr is HOST:PORT. URL is dnsctl's for the server, with the key file.
	Addr, URL string
	// KeyFile is as tsig-keygen writes it, and Secret is the base64 in it.
	KeyFile, Secret string

	dir, host, port string
}

// EmptyZone returns the file of a zone with one name server, ns1, which is on 127.0.0.1.
func EmptyZone(name string) string {
	return fmt.Sprintf("$ORIGIN %s.\n$TTL 3600\n@ SOA ns1 hostmaster 1 7200 1800 1209600 60\n@ NS ns1\nns1 A 127.0.0.1\n", name)
}

// WriteKey writes a key file as tsig-keygen does.
func WriteKey(t T, path, name, secret string) {
	t.Helper()
	WriteFile(t, path, fmt.Sprintf("key %q {\n\talgorithm hmac-sha256;\n\tsecret %q;\n};\n", name, secret))
}

// NewSecret returns a random one, in base64.
func NewSecret() string { return base64.StdEncoding.EncodeToString([]byte(rand.Text())) }

// newPrimary writes the key and the zones' files, which all three servers need.
func newPrimary(t T, dir string, opts PrimaryOptions) *Primary {
	t.Helper()
	p := &Primary{Addr: opts.Addr, KeyFile: filepath.Join(dir, "tsig.key"), Secret: NewSecret(), dir: dir}
	if p.Addr == "" {
		p.Addr = "127.0.0.1:" + strconv.Itoa(FreePort(t))
	}
	p.host, p.port, _ = net.SplitHostPort(p.Addr)
	p.URL = "rfc2136://" + p.Addr + "?keyFile=" + p.KeyFile
	if opts.SecondaryOf != nil {
		p.Secret = opts.SecondaryOf.Secret
	} else {
		for zone, text := range opts.Zones {
			WriteFile(t, p.zoneFile(zone), text)
		}
	}
	WriteKey(t, p.KeyFile, KeyName, p.Secret)
	return p
}

// zoneFile escapes the slash that the name of a classless reverse zone may have.
func (p *Primary) zoneFile(zone string) string {
	return filepath.Join(p.dir, base64.RawURLEncoding.EncodeToString([]byte(zone))+".zone")
}

// start returns once the server answers for each zone, with signatures if it is to sign.
func (p *Primary) start(t T, opts PrimaryOptions, program string, args ...string) *Primary {
	t.Helper()
	client := dns.Client{Net: "tcp", Timeout: 2 * time.Second}
	ask := func(name string) (*dns.Msg, error) {
		reply, _, err := client.Exchange(new(dns.Msg).SetQuestion(name+".", dns.TypeSOA).SetEdns0(1232, true), p.Addr)
		return reply, err
	}
	p.Process = Start(t, p.dir, func() error {
		for zone := range opts.Zones {
			reply, err := ask(zone)
			if err != nil {
				return err
			}
			if !reply.Authoritative || len(reply.Answer) == 0 || opts.Signed && len(reply.Answer) < 2 {
				return fmt.Errorf("it answers\n%s", reply)
			}
		}
		return nil
	}, systemProgram(program), args...)
	return p
}

// systemProgram also looks where Debian puts servers, which is not on every user's PATH.
func systemProgram(name string) string {
	if _, err := exec.LookPath(name); err != nil {
		return filepath.Join("/usr/sbin", name)
	}
	return name
}
