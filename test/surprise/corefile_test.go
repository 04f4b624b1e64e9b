//go:build e2e

package surprise

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

var ports = []string{"53", "1053"}

// corefile is one that other people wrote, while it is being drawn.
type corefile struct {
	*world
	port string
	// bind is the line with which each block gets its addresses, or "".
	bind  string
	zones []string
}

func (w *world) drawCorefile() {
	c := &corefile{world: w, port: pick(w, ports...)}
	c.drawListening()
	if w.aside.IntN(3) == 0 {
		c.drawSecondListener()
	}
	for _, zone := range append(w.childZones(), top) {
		if w.files[zoneFile(zone)] != "" {
			c.addBlock(zone, c.drawZonePlugins(zone)...)
		}
	}
	if w.oneIn(2) {
		c.addBlock(".", c.drawRootPlugins()...)
	}
	if w.oneIn(3) {
		c.addBlock(w.mention("example.org"), c.template("example.org"))
	}
	if w.oneIn(3) {
		c.drawCloserBlock()
	}
}

func (c *corefile) has(feature situation) { c.features = append(c.features, feature) }

func (c *corefile) write(file, text string) { c.files[path.Join(zoneDir, file)] += text }

func (c *corefile) drawListening() {
	c.bind = pick(c.world, "", "bind "+firstAddress, "bind "+secondAddress, "bind "+firstAddress+" "+secondAddress)
	if c.bind != "" {
		c.has(withBind)
	}
	if c.bind != "" && c.oneIn(2) {
		c.has(withSnippet)
		c.write("Corefile", "(listen) {\n  "+c.bind+"\n  errors\n}\n")
		c.bind = "import listen"
	}
	if c.port != ports[0] {
		c.has(withPort)
	}
	if c.oneIn(4) {
		c.provider += "?port=" + c.port
	}
}

// drawSecondListener starts the Corefile with a block on the other port, which may serve the same files.
func (c *corefile) drawSecondListener() {
	c.has(withListener)
	port := ports[1-slices.Index(ports, c.port)]
	blocks := [][2]string{
		{"consul", "forward . " + upstream},
		{top, "file " + path.Base(zoneFile(top))},
		{".", auto()},
	}
	block := blocks[c.aside.IntN(len(blocks))]
	c.write("Corefile", fmt.Sprintf("%s:%s {\nbind %s\n%s\n}\n", block[0], port, secondAddress, block[1]))
}

// auto serves all of the files that dnsctl writes to.
func auto() string {
	return fmt.Sprintf("auto {\n  directory %s (.*)\\.zone {1}\n}", path.Join(dirMark, zoneDir))
}

// addBlock puts the block in the Corefile, or in a file that this imports.
func (c *corefile) addBlock(zone string, plugins ...string) {
	c.zones = append(c.zones, zone)
	key := zone
	if c.port != ports[0] || c.oneIn(2) {
		key += ":" + c.port
	}
	lines := lists.Filter(append([]string{c.bind}, plugins...), func(line string) bool { return line != "" })
	block := key + " {\n  " + strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n  ") + "\n}\n"
	if !c.oneIn(4) {
		c.write("Corefile", block)
		return
	}
	c.has(withImport)
	file := fmt.Sprintf("conf.d/%d/block.conf", len(c.zones))
	c.write(file, block)
	c.write("Corefile", "import "+pick(c.world, file, path.Dir(file)+"/*.conf")+"\n")
}

// drawZonePlugins serves one of the zone files that dnsctl writes to.
func (c *corefile) drawZonePlugins(zone string) []string {
	plugins := []string{"file " + pick(c.world, path.Base(zoneFile(zone)), path.Join(dirMark, zoneFile(zone)))}
	if c.oneIn(4) {
		c.has(withAuto)
		plugins[0] = auto()
	}
	if c.oneIn(3) {
		plugins = append(plugins, c.drawOverride(zone))
	}
	return plugins
}

func (c *corefile) drawRootPlugins() []string {
	plugins := []string{c.forward()}
	if c.oneIn(2) {
		plugins = append(plugins, c.drawOverride(top))
	}
	return plugins
}

// drawOverride answers for a few names under a zone, ahead of the block's other plugins.
func (c *corefile) drawOverride(zone string) string {
	name := c.mention("legacy." + pick(c.world, append(c.nodes(zone), c.childrenWithin(zone)...)...))
	switch c.IntN(3) {
	case 0:
		return c.hosts(name)
	case 1:
		return c.template(name)
	}
	c.has(withRewrite)
	return fmt.Sprintf("rewrite name exact %s %s", name, website)
}

func (c *corefile) childrenWithin(zone string) []string {
	return lists.Filter(c.childZones(), func(child string) bool { return zone == top || child == zone })
}

// drawCloserBlock adds a block for a name inside a zone, which may be above a cluster's names or among them.
func (c *corefile) drawCloserBlock() {
	zone := pick(c.world, c.nodes(top)...)
	if slices.Contains(c.zones, zone) {
		return
	}
	name := c.mention("legacy." + zone)
	switch c.IntN(4) {
	case 0:
		c.addBlock(zone, c.hosts(name))
	case 1:
		c.addBlock(zone, c.template(name))
	case 2:
		c.addBlock(zone, c.forward())
	default:
		c.has(withFile)
		c.write("other/records", zoneText(zone)+fmt.Sprintf("%s. A %s\n", name, c.newAddress()))
		c.addBlock(zone, "file other/records")
	}
}

func (c *corefile) hosts(name string) string {
	c.has(withHosts)
	return fmt.Sprintf("hosts /dev/null {\n  %s %s\n  fallthrough\n}", c.newAddress(), name)
}

// template answers for a name and all below it.
func (c *corefile) template(name string) string {
	c.has(withTemplate)
	return fmt.Sprintf("template IN A %s {\n  match %s\n  answer \"{{ .Name }} 60 IN A %s\"\n  fallthrough\n}",
		name, regexp.QuoteMeta(name+".")+"$", c.newAddress())
}

func (c *corefile) forward() string {
	c.has(withForward)
	return "forward . " + upstream
}
