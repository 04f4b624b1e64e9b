//go:build e2e

package surprise

import (
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// situation is something that the seeds must bring about, or else the test would pass without looking at it.
type situation string

// Why an answer may change.
const (
	unexplained        situation = "answer: unexplained"
	denied             situation = "answer: a denial, on one side or both"
	emptyNonTerminal   situation = "answer: a name above a shown one comes or goes"
	shownRecord        situation = "answer: a shown record"
	shownOldWildcard   situation = "answer: a shown wildcard answered"
	shownNewWildcard   situation = "answer: a shown wildcard answers"
	shownZone          situation = "answer: a shown zone"
	shownOverWildcard  situation = "answer: a wildcard, at a shown name that has only names below it"
	shownDelegation    situation = "answer: a shown delegation"
	warnedOfStop       situation = "answer: a wildcard stops, as warned"
	warnedOfResumption situation = "answer: a wildcard resumes, as warned"
	warnedOfTakeover   situation = "answer: another block loses names, as warned"
	warnedOfReturn     situation = "answer: another block gets names back, as warned"
	warnedOfReferral   situation = "answer: a referral ends or returns, as warned"
	warnedOfUncovering situation = "answer: hidden records return, as warned"
)

// What a command does.
const (
	precreates          situation = "command: precreate writes"
	appliesFirst        situation = "command: apply writes a first inventory"
	appliesAgain        situation = "command: apply changes an inventory"
	deletes             situation = "command: delete writes"
	writesForTwo        situation = "command: writes, with two clusters"
	createsZone         situation = "command: creates a zone"
	deletesZone         situation = "command: deletes a zone"
	delegates           situation = "command: delegates"
	hidesWildcard       situation = "command: delegates over a wildcard, and warns of the child's"
	undelegates         situation = "command: removes a delegation"
	appliesSaved        situation = "command: a saved plan writes"
	refusedAsStale      situation = "command: a saved plan is stale, for want of a warning"
	adoptsZone          situation = "command: takes names from another block, with --adopt"
	refusedAsDisplacing situation = "command: is refused for taking another block's names"
	refusedByCorefile   situation = "command: is refused for names that the Corefile hides"
	refusedAtCut        situation = "command: is refused under a cut"
	refusedAtDNAME      situation = "command: is refused under a DNAME"
)

// What a Corefile has.
const (
	withBind     situation = "Corefile: bind"
	withPort     situation = "Corefile: another port"
	withListener situation = "Corefile: a second listener"
	withImport   situation = "Corefile: import"
	withSnippet  situation = "Corefile: a snippet"
	withHosts    situation = "Corefile: hosts"
	withTemplate situation = "Corefile: template"
	withRewrite  situation = "Corefile: rewrite"
	withFile     situation = "Corefile: another's file"
	withAuto     situation = "Corefile: auto"
	withForward  situation = "Corefile: forward"
)

var (
	everywhere = []situation{
		emptyNonTerminal, shownRecord, shownOldWildcard, shownNewWildcard, shownZone, warnedOfStop, warnedOfResumption,
		precreates, appliesFirst, appliesAgain, deletes, writesForTwo, createsZone, deletesZone, delegates, undelegates,
		appliesSaved, refusedAsStale, refusedAtCut, refusedAtDNAME,
	}
	onNSD     = []situation{shownDelegation, hidesWildcard, warnedOfUncovering}
	onCoreDNS = []situation{
		warnedOfTakeover, warnedOfReturn, warnedOfReferral, withListener, refusedAsDisplacing, refusedByCorefile, adoptsZone,
		withBind, withPort, withImport, withSnippet, withHosts, withTemplate, withRewrite, withFile, withAuto, withForward,
	}
)

// tally counts the commands, or for a Corefile the seeds, in which each situation occurred.
type tally map[situation]int

func (t tally) add(situations ...situation) {
	for _, s := range lists.SortedSet(situations) {
		t[s]++
	}
}

func situationsOf(c command, r report) []situation {
	did := func(action, kind string) bool {
		return slices.ContainsFunc(r.Changes, func(c change) bool { return c.Applied && c.Action == action && c.Type == kind })
	}
	didToInventory := func(action string) bool {
		return slices.ContainsFunc(r.Changes, func(c change) bool { return c.Applied && c.Action == action && c.Inventory })
	}
	wasRefusedAt := func(kind string) bool {
		return slices.ContainsFunc(r.Conflicts, func(c conflict) bool { return c.Reason == "hidden" && c.Type == kind })
	}
	wasRefused := func(reason, words string) bool {
		return slices.ContainsFunc(r.Conflicts, func(c conflict) bool { return c.Reason == reason && strings.Contains(c.Message, words) })
	}
	isAdoptedZone := func(c change) bool { return c.Applied && c.Action == "create-zone" && c.Adopted }
	isOverWarnedWildcard := func(c change) bool {
		isBelow := func(e effect) bool { return e.Kind == "wildcard-stops" && dnsname.Within(e.Source, c.Name) }
		return c.Applied && c.Type == "NS" && slices.ContainsFunc(r.Effects, isBelow)
	}
	verb, wrote := c.args[0], slices.ContainsFunc(r.Changes, func(c change) bool { return c.Applied })

	var occurred []situation
	for s, holds := range map[situation]bool{
		precreates:          verb == "precreate" && wrote,
		appliesFirst:        verb == "apply" && didToInventory("create"),
		appliesAgain:        verb == "apply" && didToInventory("update"),
		deletes:             verb == "delete" && wrote,
		writesForTwo:        c.clusters == 2 && wrote,
		createsZone:         did("create-zone", ""),
		deletesZone:         did("delete-zone", ""),
		delegates:           did("create", "NS"),
		hidesWildcard:       slices.ContainsFunc(r.Changes, isOverWarnedWildcard),
		undelegates:         did("delete", "NS"),
		appliesSaved:        c.isSaved && wrote,
		adoptsZone:          slices.ContainsFunc(r.Changes, isAdoptedZone),
		refusedAsStale:      wasRefused("stale", "did not warn"),
		refusedAsDisplacing: wasRefused("displaces", ""),
		refusedByCorefile:   wasRefused("hidden", "would never be served"),
		refusedAtCut:        wasRefusedAt("NS"),
		refusedAtDNAME:      wasRefusedAt("DNAME"),
	} {
		if holds {
			occurred = append(occurred, s)
		}
	}
	return occurred
}
