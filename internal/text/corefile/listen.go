package corefile

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// WithListenDefaults completes the settings so that the zone's block listens where clients already
// ask, and where CoreDNS is known to be able to: at the port and addresses of the main block.
func (o Outline) WithListenDefaults(zone string, settings Settings) (Settings, error) {
	main := o.mainKey(zone, settings)
	if main == nil {
		return settings, nil
	}
	if settings.Port == 0 && main.Port != "" {
		var err error
		settings.Port, err = strconv.Atoi(main.Port)
		if err != nil {
			return Settings{}, fmt.Errorf("%s: the port %q is not a number; give it as port= in the provider's URL",
				main.server.Place, main.Port)
		}
	}
	if !slices.ContainsFunc(settings.Plugins, func(plugin string) bool { return strings.Fields(plugin)[0] == "bind" }) {
		settings.bind = bindLines(main.server)
	}
	return settings, nil
}

// key is one of a block's addresses.
type key struct {
	Address
	server Server
}

// mainKey returns the key that gets the zone's queries now, or failing that one of the user's.
func (o Outline) mainKey(zone string, settings Settings) *key {
	port := settings.address(zone).EffectivePort()
	isAbove := func(k key) bool { return k.Zone != zone && dnsname.Within(zone, k.Zone) }
	var keys []key
	for _, server := range o.Servers {
		for _, address := range server.Addresses {
			// The port that another zone of dnsctl's was given says nothing of this one.
			if k := (key{address, server}); server.Label != zone && (server.Label == "" || isAbove(k) || k.IsOn(port)) {
				keys = append(keys, k)
			}
		}
	}
	for _, preferred := range []func(key) bool{
		func(k key) bool { return settings.Port != 0 && k.IsOn(port) },
		isAbove,
		func(k key) bool { return k.server.Has("kubernetes") },
		func(k key) bool { return k.EffectivePort() == port },
		func(k key) bool { return isAbove(k) || k.server.Label == "" },
	} {
		if left := lists.Filter(keys, preferred); len(left) > 0 {
			keys = left
		}
	}
	if len(keys) == 0 {
		return nil
	}
	if isAbove(keys[0]) {
		slices.SortStableFunc(keys, func(a, b key) int { return len(b.Zone) - len(a.Zone) })
	}
	return &keys[0]
}

// bindLines returns lines that bind to the same addresses as the block.
func bindLines(server Server) []string {
	var plain, lines []string
	for _, bind := range server.Named("bind") {
		if except, found := bind.Option("except"); found {
			lines = append(lines, "bind "+strings.Join(bind.Arguments, " ")+" {", "    except "+strings.Join(except, " "), "}")
		} else {
			plain = append(plain, bind.Arguments...)
		}
	}
	if len(plain) > 0 {
		lines = append(lines, "bind "+strings.Join(plain, " "))
	}
	return lines
}

// Hosts returns the addresses and interfaces that the block binds to. "" stands for every address.
func (s Server) Hosts() []string {
	var hosts []string
	for _, bind := range s.Named("bind") {
		except, _ := bind.Option("except")
		excepted := hostForms(except)
		isBound := func(host string) bool { return !slices.Contains(excepted, host) }
		hosts = append(hosts, lists.Filter(hostForms(bind.Arguments), isBound)...)
	}
	if len(hosts) == 0 {
		return []string{""}
	}
	return hosts
}

// hostForms gives each address one spelling. Of the interfaces, only the loopback's addresses are known.
func hostForms(words []string) []string {
	var hosts []string
	for _, word := range words {
		switch address, err := netip.ParseAddr(word); {
		case word == "lo":
			hosts = append(hosts, "127.0.0.1", "::1")
		case err != nil:
			hosts = append(hosts, word)
		case address.IsUnspecified():
			hosts = append(hosts, "")
		default:
			hosts = append(hosts, address.String())
		}
	}
	return hosts
}

// mayShareHost is false only for blocks that are known to bind to different addresses.
func (s Server) mayShareHost(other Server) bool {
	isOpen := func(host string) bool {
		_, err := netip.ParseAddr(host)
		return err != nil
	}
	ours, theirs := s.Hosts(), other.Hosts()
	return slices.ContainsFunc(slices.Concat(ours, theirs), isOpen) ||
		slices.ContainsFunc(ours, func(host string) bool { return slices.Contains(theirs, host) })
}
