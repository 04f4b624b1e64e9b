//go:build e2e

package surprise

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

const commandsPerSeed = 5

// cluster is a spec as it stands at some point of a seed's commands.
type cluster struct {
	name string
	// child is the zone below the top one that is meant for it, or "". zone is the one that its spec names.
	child, zone string
	// api is the API's address, or "" for placeholders. records has the rest of each record's entry, by name.
	api     string
	records map[string]string
}

// command is a run of dnsctl, with the specs to give it.
type command struct {
	args     []string
	specs    string
	clusters int
	// isSaved is true for an apply that goes by way of a saved plan.
	isSaved bool
	// others is what someone else adds first, or nil. It comes after a saved plan is made.
	others *addition
}

// lines returns the arguments that show the plan, and those that carry it out.
func (c command) lines(provider string) (plan, write []string) {
	verb, flags := c.args[0], slices.Concat(c.args[1:], []string{"-f", specFile, "--provider", provider})
	line := func(words ...string) []string { return append(words, flags...) }
	switch {
	case c.isSaved:
		return line("plan", "--out", planFile), []string{verb, "--plan", planFile, "--provider", provider}
	case verb == "apply":
		return line("plan"), line(verb, "--yes")
	case verb == "delete":
		return line(verb, "--dry-run"), line(verb, "--yes")
	}
	return line(verb, "--dry-run"), line(verb)
}

func (w *world) drawCluster(label string) *cluster {
	c := &cluster{name: label + "." + pick(w, branches...), zone: top, records: map[string]string{}}
	if w.oneIn(2) || w.story == moving {
		c.child = pick(w, children...)
		c.name, c.zone = label+pick(w, ".", ".", ".k8s.")+c.child, c.child
		w.mention(nameServerIn(c.child))
	}
	for _, name := range append(c.recordNames(), "api."+c.name, "api.internal."+c.name, "_dnsctl."+c.name) {
		w.mention(name)
	}
	return c
}

func nameServerIn(zone string) string { return "ns1." + zone }

// outside is a name of the cluster's that is not under its own.
func (c *cluster) outside() string {
	label, _, _ := strings.Cut(c.name, ".")
	return label + ".pub." + dnsname.Parent(c.name)
}

func (c *cluster) recordNames() []string {
	return []string{"*.apps." + c.name, "*." + c.name, "web.team.apps." + c.name, "oidc." + c.name, c.name, c.outside()}
}

// edit changes a few things in the cluster's spec.
func (w *world) edit(c *cluster) {
	if w.oneIn(2) {
		c.api = w.newAddress()
	}
	for range w.IntN(5) {
		name := pick(w, c.recordNames()...)
		if c.records[name] != "" && !w.oneIn(3) {
			delete(c.records, name)
			continue
		}
		address := "target: " + w.newAddress()
		c.records[name] = pick(w, address, address, "target: "+website, "type: TXT, values: ["+w.newAddress()+"]")
	}
}

func (w *world) drawCommands() []command {
	commands := w.drawHistory()
	for i, c := range commands {
		commands[i].isSaved = c.args[0] == "apply" && w.oneIn(3)
		switch {
		case w.story == moving:
		case w.story == lateWildcard && i == 0:
			commands[i].isSaved, commands[i].others = true, &addition{record{w.mention("*." + top), "A", w.newAddress()}, top}
		case w.oneIn(5) || commands[i].isSaved:
			commands[i].others = w.drawAddition()
		}
	}
	return commands
}

func (w *world) drawHistory() []command {
	if w.story == moving {
		return w.moveToChild(w.clusters[0])
	}
	var commands []command
	for i := range commandsPerSeed {
		chosen := pick(w, w.clusters[:1], w.clusters[1:], w.clusters, w.clusters)
		verb := pick(w, "precreate", "apply", "apply", "apply", "delete")
		switch {
		case i == 0 && w.story == lateWildcard:
			verb = "apply"
		case i == 0:
			verb = pick(w, "precreate", "apply")
		case i == commandsPerSeed-1:
			verb = "delete"
		}
		commands = append(commands, w.drawCommand(verb, chosen))
	}
	return commands
}

func (w *world) drawCommand(verb string, chosen []*cluster) command {
	if verb == "delete" {
		return newCommand(chosen, "", pick(w, []string{verb}, []string{verb, "--delete-zone"}, []string{verb, "--delete-zone"})...)
	}
	for _, c := range chosen {
		w.edit(c)
	}
	args, delegates := []string{verb}, !w.oneIn(3)
	if child := chosen[0].child; verb == "apply" && child != "" && w.oneIn(2) {
		args = append(args, "--adopt="+child)
	}
	// The flags count for every cluster, and the top zone has no parent.
	if slices.ContainsFunc(chosen, func(c *cluster) bool { return c.child == "" }) {
		fields := ", create: true"
		if delegates {
			fields += ", delegateFrom: 'coredns+file://" + zoneDir + "'"
		}
		return newCommand(chosen, fields, args...)
	}
	args = append(args, "--create-zone")
	if delegates {
		args = append(args, "--delegate")
	}
	return newCommand(chosen, "", args...)
}

// moveToChild may forget to remove the old records.
func (w *world) moveToChild(c *cluster) []command {
	w.edit(c)
	c.records["*.apps."+c.name] = "target: " + w.newAddress()
	inTop := *c
	inTop.zone = top
	old, moved := []*cluster{&inTop}, []*cluster{c}
	commands := []command{
		newCommand(old, "", "apply"),
		newCommand(moved, "", "apply", "--create-zone", "--adopt="+c.child),
	}
	if w.oneIn(2) {
		// The child then has a name that the parent lacks, perhaps beside a wildcard that both have.
		c.records[w.mention("extra.apps."+c.name)] = "target: " + w.newAddress()
	}
	commands = append(commands, newCommand(moved, "", "apply", "--delegate"))
	if w.oneIn(3) {
		commands = append(commands, newCommand(old, "", "delete"))
	}
	w.edit(c)
	return append(commands, newCommand(moved, "", "apply"), newCommand(moved, "", "delete", "--delete-zone"))
}

// newCommand adds childFields to the zone of each cluster that is in a child.
func newCommand(clusters []*cluster, childFields string, args ...string) command {
	specs := lists.Map(clusters, func(c *cluster) string { return c.spec(childFields) })
	return command{args: args, specs: strings.Join(specs, "---\n"), clusters: len(clusters)}
}

func (c *cluster) spec(childFields string) string {
	zone := "name: " + c.zone
	switch c.zone {
	case top:
	case children[0]:
		zone += fmt.Sprintf(", nameServers: {%s: []}%s", hoster, childFields)
	default:
		zone += fmt.Sprintf(", nameServers: {%s: [%s]}%s", nameServerIn(c.zone), secondAddress, childFields)
	}
	text := fmt.Sprintf("apiVersion: dnsctl/v1alpha1\nkind: ClusterDNS\nmetadata: {name: %s}\nspec:\n  zone: {%s}\n", c.name, zone)
	if c.api != "" {
		text += fmt.Sprintf("  api: {target: %s}\n", c.api)
	}
	if len(c.records) > 0 {
		text += "  records:\n"
	}
	for _, name := range slices.Sorted(maps.Keys(c.records)) {
		text += fmt.Sprintf("  - {name: %q, %s}\n", name, c.records[name])
	}
	return text
}
