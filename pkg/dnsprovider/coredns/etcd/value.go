package etcd

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// What the plugin makes of a value.
const (
	defaultTTL      = 300
	defaultPriority = 10
	// fullWeight is what it scales the weights of one priority to, and its default weight.
	fullWeight = 100
	// noPort keeps a value out of SRV answers, which would otherwise have one record for each host.
	noPort = -1
	// zeroPriority is served as 0, for which the plugin has no other spelling.
	zeroPriority = 1 << 16
	// txtString is the length at which it splits a text, before escapes are resolved.
	txtString = 255
)

// The roles of dnsctl's values. Only a record is ever answered with.
const (
	roleRecord = "record"
	// rolePad brings the SRV weights of one priority to a sum that the plugin does not scale.
	rolePad = "pad"
	// roleShield gives a name a group, which keeps the names below it out of its answers.
	roleShield = "shield"
)

// leafPrefix starts the last part of dnsctl's keys. No name has such a label, and it sorts first,
// which is where the plugin looks for a name's group.
const leafPrefix = "-dnsctl-"

// value is the plugin's JSON, and dnsctl's role, which the plugin ignores.
type value struct {
	Host        string `json:"host,omitempty"`
	Port        int    `json:"port,omitempty"`
	Priority    int    `json:"priority,omitempty"`
	Weight      int    `json:"weight,omitempty"`
	Text        string `json:"text,omitempty"`
	Mail        bool   `json:"mail,omitempty"`
	TTL         uint32 `json:"ttl,omitempty"`
	TargetStrip int    `json:"targetstrip,omitempty"`
	Group       string `json:"group,omitempty"`
	Role        string `json:"dnsctl,omitempty"`
}

func (v value) encode() string {
	text, _ := json.Marshal(v) // Strings and numbers always encode.
	return string(text)
}

// recordType returns what the value is a record of, or "" if it is none.
func (v value) recordType() string {
	switch ip := net.ParseIP(v.Host); {
	case v.Role == rolePad || v.Role == roleShield:
		return ""
	case ip.To4() != nil:
		return "A"
	case ip != nil:
		return "AAAA"
	case v.Text != "":
		return "TXT"
	case v.Host == "":
		return ""
	case v.Mail:
		return "MX"
	case v.Port > 0:
		return "SRV"
	}
	return "CNAME"
}

func (v value) priority() int {
	if v.Priority == 0 {
		return defaultPriority
	}
	return v.Priority
}

func (v value) weight() int {
	if v.Weight == 0 {
		return fullWeight
	}
	return v.Weight
}

// data returns the record's canonical value. An SRV weight depends on its peers'.
func (v value) data(peers []entry) string {
	host := dnsname.Canonical(v.Host)
	switch v.recordType() {
	case "A", "AAAA":
		return net.ParseIP(v.Host).String()
	case "TXT":
		return unescapeText(v.Text)
	case "MX":
		return fmt.Sprintf("%d %s", uint16(v.priority()), stripLabels(host, v.TargetStrip))
	case "SRV":
		sum := 0
		for _, peer := range peers {
			if peer.Host != "" && peer.priority() == v.priority() {
				sum += peer.weight()
			}
		}
		weight := max(uint16(fullWeight/float64(sum)*float64(v.weight())), 1)
		if host == "" {
			host = "."
		}
		return fmt.Sprintf("%d %d %d %s", uint16(v.priority()), weight, uint16(v.Port), stripLabels(host, v.TargetStrip))
	}
	return host
}

// stripLabels applies targetstrip, which is ignored where it would leave nothing.
func stripLabels(name string, count int) string {
	labels := strings.Split(name, ".")
	if count <= 0 || count >= len(labels) {
		return name
	}
	return strings.Join(labels[count:], ".")
}

// valuesOf returns what is stored below the name for a set, one value to a key.
func valuesOf(name string, set *dnsprovider.RecordSet) []value {
	var values []value
	weights := map[int]int{}
	for _, data := range set.Values {
		// With targetstrip, external-dns takes the key for one of the name's own.
		v := value{Host: data, Port: noPort, TTL: set.TTL, TargetStrip: 1, Group: name, Role: roleRecord}
		switch set.Type {
		case "TXT":
			v.Host, v.Port, v.Text = "", 0, escapeText(data)
		case "SRV":
			v.TargetStrip = 0
			_, _ = fmt.Sscan(data, &v.Priority, &v.Weight, &v.Port, &v.Host) // checkSet has parsed it.
			if v.Priority == 0 {
				v.Priority = zeroPriority
			}
			weights[v.Priority] += v.Weight
		}
		values = append(values, v)
	}
	for _, priority := range slices.Sorted(maps.Keys(weights)) {
		if rest := fullWeight - weights[priority]; rest != 0 {
			pad := silent(name, rolePad)
			pad.Priority, pad.Weight = priority, rest
			values = append(values, pad)
		}
	}
	return values
}

// silent returns a value that is in no answer: the plugin drops a host that is the name itself as a
// loop. Its priority keeps it out of every record's share of the weights.
func silent(name, role string) value {
	return value{Host: name, Port: noPort, Priority: -1, Group: name, Role: role}
}

// escapeText doubles backslashes, which CoreDNS reads as escapes. A pair must not straddle two
// strings, so a lone one, which is dropped at the end of a string, moves it on.
func escapeText(text string) string {
	var escaped []byte
	for _, c := range []byte(text) {
		if c == '\\' {
			if len(escaped)%txtString == txtString-1 {
				escaped = append(escaped, c)
			}
			escaped = append(escaped, c)
		}
		escaped = append(escaped, c)
	}
	return string(escaped)
}

func unescapeText(stored string) string {
	var text strings.Builder
	for chunk := range slices.Chunk([]byte(stored), txtString) {
		part := string(chunk)
		if trailing := len(part) - len(strings.TrimRight(part, `\`)); trailing%2 == 1 {
			part = part[:len(part)-1]
		}
		text.WriteString(rdata.RFC1035.Unescape(part))
	}
	return text.String()
}
