package main

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/fleet"
)

// withCommands adds the command to each fix that is a run of dnsctl.
func (r *auditRun) withCommands(report fleet.Report, input []cluster.Spec) []fleet.Finding {
	type place struct{ zoneID, name string }
	clusters := map[place]fleet.Cluster{}
	for _, c := range report.Clusters {
		clusters[place{c.ZoneID, c.Name}] = c
	}
	isInInput := map[string]bool{}
	for _, spec := range input {
		isInInput[spec.Name] = true
	}
	return lists.Map(report.Findings, func(f fleet.Finding) fleet.Finding {
		c := clusters[place{f.ZoneID, f.Cluster}]
		if f.ApplyMends {
			f.Fix += "\n  " + r.commandToApply(c, f)
		}
		if f.DeleteMends {
			f.Fix += r.adviceToDelete(c, f.ID == fleet.Orphan, isInInput[c.Name])
		}
		return f
	})
}

func (r *auditRun) commandToApply(c fleet.Cluster, f fleet.Finding) string {
	input := r.flags.sources.args()
	if len(input) == 0 {
		input = []string{"-f", "SPEC"}
	}
	args := append([]string{"apply", c.Name}, input...)
	switch f.ID {
	case fleet.Drift:
		args = append(args, "--adopt="+f.Name)
	case fleet.Inventory:
		args = append(args, "--adopt="+f.Name, "--adopt")
	}
	return r.command(c, args)
}

// adviceToDelete gives the input too where it can, so that a name which another cluster wants stays.
// Only for an orphan is the input known to be that of the cluster's owner, as prune needs it to be.
func (r *auditRun) adviceToDelete(c fleet.Cluster, isOrphan, isInInput bool) string {
	args, caveat := []string{"delete", c.Name}, ""
	switch input := r.flags.sources.args(); {
	case isInInput:
		args = append(args, input...)
	case isOrphan && c.Managed:
		args, caveat = append([]string{"prune"}, input...), "; this takes all of its owner's orphans that are over an hour old"
	}
	if zone := cmp.Or(c.ZoneID, c.Zone); strings.Contains(zone, ".") {
		// A zone file's id would be taken for a name.
		args = append(args, "--dns-zone", c.Zone)
	} else if zone != "" {
		args = append(args, "--dns-zone", zone)
	}
	if !c.Managed {
		args = append(args, "--adopt")
	}
	return caveat + "\n  " + r.command(c, args)
}

func (r *auditRun) command(c fleet.Cluster, args []string) string {
	if c.Owner != "" {
		args = append(args, "--owner="+c.Owner)
	}
	args = append(args, r.flags.connection.args()...)
	return "dnsctl " + strings.Join(lists.Map(args, shellWord), " ")
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shellWord quotes text, which may come from a zone, so that a POSIX shell takes it as one word.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
