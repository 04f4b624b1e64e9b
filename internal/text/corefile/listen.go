package corefile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// WithListenDefaults completes the settings so that the zone's block listens where clients already
// ask, and where CoreDNS is known to be able to: at the port and addresses of the main block.
func (o Outline) WithListenDefaults(zone string, settings Settings) (Settings, error) {
	main := o.mainServer(zone, settings.Port)
	if main == nil {
		return settings, nil
	}
	if port := main.Addresses[0].Port; settings.Port == 0 && port != "" {
		var err error
		settings.Port, err = strconv.Atoi(port)
		if err != nil {
			return Settings{}, fmt.Errorf("%s: the port %q is not a number; give it as port= in the provider's URL", main.Place, port)
		}
	}
	if !slices.ContainsFunc(settings.Plugins, func(plugin string) bool { return strings.Fields(plugin)[0] == "bind" }) {
		settings.bind = bindLines(*main)
	}
	return settings, nil
}

// mainServer returns the block with the kubernetes plugin, or else the first. Blocks on the port
// that is asked for go before the others, and the user's go before dnsctl's.
func (o Outline) mainServer(zone string, port int) *Server {
	servers := lists.Filter(o.Servers, func(s Server) bool { return len(s.Addresses) > 0 && s.Label != zone })
	for _, preferred := range []func(Server) bool{
		func(s Server) bool {
			return port != 0 && slices.ContainsFunc(s.Addresses, func(a Address) bool { return a.IsOn(strconv.Itoa(port)) })
		},
		func(s Server) bool { return s.Label == "" },
		func(s Server) bool { return s.Has("kubernetes") },
	} {
		if left := lists.Filter(servers, preferred); len(left) > 0 {
			servers = left
		}
	}
	if len(servers) == 0 {
		return nil
	}
	return &servers[0]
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
