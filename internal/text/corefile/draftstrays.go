package corefile

import (
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/text/marked"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file lets a Draft take blocks that have lost their markers. A tool that drops comments does that to all of them at once.

// IsStray reports whether the zone's block has lost its markers.
func (d *Draft) IsStray(zone string) bool {
	_, found := d.strays[zone]
	return found
}

// canClaim is false for a stray around which markers would enclose another.
func (d *Draft) canClaim(zone string) bool { return !d.misplaced.inBlockAt[d.strays[zone].line] }

// Strays returns the zones whose blocks have.
func (d *Draft) Strays() []string { return slices.Collect(maps.Keys(d.strays)) }

// Claimed returns a configuration that has the file as it would be after a Claim of each zone, but with the lines' numbers of now.
func (d *Draft) Claimed(config Config, zones ...string) Config {
	labels := map[Place]string{}
	for _, zone := range lists.Filter(zones, d.IsStray) {
		labels[Place{File: d.file.Name, Line: d.strays[zone].line}] = zone
	}
	if len(labels) == 0 {
		return config
	}
	config.Servers = lists.Map(config.Servers, func(server Server) Server {
		if zone, isClaimed := labels[server.Place]; isClaimed {
			server.Label = zone
		}
		return server
	})
	return config
}

// TryClaiming is Try for a Put that follows a Claim. The zone must be Claimed in config.
func (d *Draft) TryClaiming(config Config, block Block) (diff []string, ok bool) {
	if !d.IsStray(block.Zone) {
		return d.Try(config, block)
	}
	old := d.linesOf(d.strays[block.Zone].Block)
	opening, closing := d.text.Marks(block.Zone)
	diff = diffBlock(old, slices.Concat([]string{opening}, block.lines(), []string{closing}))
	return diff, d.canClaim(block.Zone) && d.hasRoom(config, block)
}

// claiming returns the text with markers around those of the zones' blocks that have lost them.
func (d *Draft) claiming(zones []string) marked.Text {
	lost := placesOf(d.strays, zones)
	if len(lost) == 0 {
		return d.text
	}
	text, _ := marked.Parse(d.text.Mark(lost...), "#") // The zones are those that canClaim.
	return text
}
