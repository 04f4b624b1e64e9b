package cluster

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	maxOwner  = 64
	maxZoneID = 300
	// maxTTL is the limit of RFC 2181.
	maxTTL = 1<<31 - 1
)

// Target is where a name points: at Addresses, at one Host, or at a LoadBalancer that is found by its tags.
type Target struct {
	Addresses    []netip.Addr
	Host         string
	LoadBalancer *TaggedLoadBalancer
}

// IsZero reports whether no target was given.
func (t Target) IsZero() bool {
	return t.Host == "" && len(t.Addresses) == 0 && t.LoadBalancer == nil
}

// Values returns the addresses that belong in a record of type A or AAAA, sorted as text.
func (t Target) Values(recordType string) []string {
	var values []string
	for _, addr := range t.Addresses {
		if rdata.AddressType(addr) == recordType {
			values = append(values, addr.String())
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

var addressLike = regexp.MustCompile(`^[0-9.]+$|^[0-9A-Fa-f]*:.*:`)

// ParseTarget reads a list of addresses, or a list of one host name.
func ParseTarget(items []string) (Target, error) {
	var target Target
	for _, item := range items {
		if addressLike.MatchString(strings.TrimSpace(item)) {
			addr, err := rdata.ParseAddress(item)
			if err != nil {
				return Target{}, err
			}
			target.Addresses = append(target.Addresses, addr)
			continue
		}
		host, err := parseHost(item)
		if err != nil {
			return Target{}, err
		}
		if len(items) > 1 {
			return Target{}, hostNotAlone(host)
		}
		target.Host = host
	}
	return target, nil
}

// mistypedAddress matches numbers with dots that end in what no top-level domain looks like: a label
// with a digit, one letter, or a template's xxx.
var mistypedAddress = regexp.MustCompile(`^(\d+\.){2,}([a-z_-]*\d[\w-]*|[a-z]|x+)$`)

// checkNotMistyped keeps a slip of the finger from turning an address into a CNAME that never resolves.
func checkNotMistyped(host string) error {
	if mistypedAddress.MatchString(host) && !strings.Contains(host, ".xn--") {
		return fmt.Errorf("%q looks like a mistyped IP address, and is no host name", host)
	}
	return nil
}

func parseHost(text string) (string, error) {
	host, err := rdata.ParseHost(text)
	if err != nil {
		return "", err
	}
	return host, checkNotMistyped(host)
}

// Select points the zone at a name if the text has a dot, and otherwise at an ID.
func (z *Zone) Select(idOrName string) (err error) {
	z.ID, z.Name = "", ""
	if strings.Contains(idOrName, ".") {
		z.Name, err = dnsname.Parse(idOrName)
	} else {
		z.ID, err = parseZoneID(idOrName)
	}
	return err
}

var zoneID = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)

func parseZoneID(text string) (string, error) {
	id := strings.TrimPrefix(strings.TrimSpace(text), "/hostedzone/")
	if len(id) > maxZoneID || !zoneID.MatchString(id) {
		return "", fmt.Errorf("%.100q is not a zone id", text)
	}
	return id, nil
}

func parseTTL(text string) (uint32, error) {
	seconds, err := strconv.ParseUint(text, 10, 32)
	if err != nil || seconds > maxTTL {
		return 0, fmt.Errorf("%.100q is not a number of seconds from 0 to %d", text, maxTTL)
	}
	return uint32(seconds), nil
}

func checkTTL(seconds uint32) error {
	_, err := parseTTL(strconv.FormatUint(uint64(seconds), 10))
	return err
}

func parseType(text string) (string, error) {
	if strings.EqualFold(text, "PTR") {
		return "", errors.New("a PTR record is made from an address; give the record that has it reverse: true")
	}
	return parseTypeAmong(text, lists.Filter(rdata.WritableTypes(), func(recordType string) bool { return recordType != "PTR" }))
}

func parseAdoptedType(text string) (string, error) {
	return parseTypeAmong(text, rdata.WritableTypes())
}

func parseTypeAmong(text string, types []string) (string, error) {
	if recordType := strings.ToUpper(text); slices.Contains(types, recordType) {
		return recordType, nil
	}
	return "", yamldoc.NotOneOf(text, types)
}

func (r Record) parseValue(text string) (string, error) {
	value, err := rdata.Parse(r.Type, text)
	if err == nil && (r.Type == "CNAME" || r.Type == "SRV") {
		// The host is the last word of either.
		err = checkNotMistyped(value[strings.LastIndexByte(value, ' ')+1:])
	}
	return value, err
}

// parseServiceCIDR checks a range, or one for each family, and keeps the text as it was written.
func parseServiceCIDR(text string) (string, error) {
	for part := range strings.SplitSeq(text, ",") {
		if _, err := netip.ParsePrefix(strings.TrimSpace(part)); err != nil {
			return "", errors.New("expected an address range such as 10.96.0.0/12")
		}
	}
	return text, nil
}

// ParseOwner checks the text that tells apart two users of one cluster name.
func ParseOwner(text string) (string, error) {
	if len(text) > maxOwner || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "", fmt.Errorf("an owner is at most %d bytes of printable text", maxOwner)
	}
	return text, nil
}

var (
	awsNetwork = regexp.MustCompile(`^(?:([a-z0-9-]+)/)?(vpc-[0-9A-Za-z-]+)$`)
	gceNetwork = regexp.MustCompile(`^projects/[a-z0-9.:-]+/global/networks/[a-z0-9-]+$`)
)

func parseNetwork(text string) (dnsprovider.Network, error) {
	if match := awsNetwork.FindStringSubmatch(text); match != nil {
		return dnsprovider.Network{Region: match[1], ID: match[2]}, nil
	}
	if gceNetwork.MatchString(text) {
		return dnsprovider.Network{ID: text}, nil
	}
	return dnsprovider.Network{}, errors.New("a network is vpc-ID, REGION/vpc-ID or projects/PROJECT/global/networks/NAME")
}
