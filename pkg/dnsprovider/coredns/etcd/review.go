package etcd

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// review compares each name's answers before and after the batch. What the batch would spoil is an
// error, and what is spoilt without it is a warning. A batch that only removes is never refused.
func (b *batch) review() (warnings []string, err error) {
	if err := b.reviewApex(); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(b.nodes)) {
		before, after := b.nodes[name], b.after(name)
		for _, f := range slices.Concat(b.unreadable(after), b.hidden(before, after), b.leaking(before, after), b.mixed(after)) {
			if f.caused && len(b.written) > 0 {
				return nil, fmt.Errorf("CoreDNS would %s", f.text)
			}
			warnings = append(warnings, "CoreDNS will "+f.text)
		}
	}
	return warnings, nil
}

// flaw is a way in which a name's answers differ from its records.
type flaw struct {
	// text goes on from "CoreDNS will", and ends with the fix.
	text string
	// caused is set if the batch is to blame.
	caused bool
}

// reviewApex refuses the first keys under apex.dns if they would replace addresses stored the old way.
func (b *batch) reviewApex() error {
	apex := apexName(b.zone)
	if !b.written[apex] || len(b.nodes[apex].entries) > 0 {
		return nil
	}
	for _, e := range b.nodes[b.zone].records() {
		if isAddress(e.recordType()) {
			return fmt.Errorf("CoreDNS would stop answering %s with %s; move that key below %s", b.zone, describe(e), b.nodes[apex].key)
		}
	}
	return nil
}

func describe(e entry) string {
	return fmt.Sprintf("%s %.100q from the key %s", e.recordType(), e.data([]entry{e}), e.key)
}

func (b *batch) unreadable(n node) []flaw {
	broken := lists.Filter(n.consulted(), func(e entry) bool { return e.broken })
	if !b.wanted[n.name] || len(broken) == 0 {
		return nil
	}
	return []flaw{{
		fmt.Sprintf("fail every query for %s, because the key %s does not hold the etcd plugin's JSON; mend or remove that key",
			n.name, broken[0].key),
		b.written[n.name],
	}}
}

// hidden finds the name's records that are not answered with.
func (b *batch) hidden(before, after node) []flaw {
	answered := after.answered()
	for _, e := range after.records() {
		same := func(other entry) bool { return other.Host == e.Host && other.Text == e.Text }
		if slices.ContainsFunc(answered, same) {
			continue
		}
		if caused := e.revision == 0 || hasKey(before.answered(), e.key); caused || b.wanted[after.name] {
			fix := fmt.Sprintf(`any key below a name hides the name's own key; move it to %s/x1, and add "targetstrip":1`, after.key)
			if after.depth(e) > 0 {
				fix = fmt.Sprintf(`the keys below the name are in different groups; give the name's own "group":%q`, after.name)
			}
			return []flaw{{fmt.Sprintf("not answer %s with %s: %s", after.name, describe(e), fix), caused}}
		}
	}
	return nil
}

// leaking finds dnsctl's records that are answered for a name above their own.
func (b *batch) leaking(before, after node) []flaw {
	leaks := func(n node) []entry {
		return lists.Filter(n.answered(), func(e entry) bool { return !e.foreign() && !n.owns(e) })
	}
	hasRecords := len(after.records()) > 0
	// Keys such as NAME/x1 may be meant as the name's records.
	mayHave := slices.ContainsFunc(after.answered(), func(e entry) bool { return e.foreign() && after.depth(e) == 1 })
	if !hasRecords && (!mayHave || after.name == b.zone) {
		return nil
	}
	var flaws []flaw
	earlier := leaks(before)
	for _, e := range leaks(after) {
		fix := fmt.Sprintf(`the keys directly below the name are in different groups; give them all "group":%q`, after.name)
		if after.depth(e) == 1 {
			fix = "the etcd plugin mixes a CNAME into its parent's answers; use addresses, or another name"
		}
		text := fmt.Sprintf("also answer %s with %s: %s", after.name, describe(e), fix)
		if hasRecords && (!hasKey(earlier, e.key) || len(before.records()) == 0) {
			return []flaw{{text, true}}
		}
		flaws = []flaw{{text, false}}
	}
	return flaws
}

// mixed finds other writers' keys of other names among the answers for a name that dnsctl wants.
func (b *batch) mixed(n node) []flaw {
	// A name with no keys of its own was found to be right as it is.
	if !b.wanted[n.name] || len(n.records()) == 0 {
		return nil
	}
	var flaws []flaw
	if strays := lists.Filter(n.answered(), func(e entry) bool { return e.foreign() && !n.owns(e) }); len(strays) > 0 {
		text := describe(strays[0])
		if len(strays) > 1 {
			text += fmt.Sprintf(" and %d more", len(strays)-1)
		}
		flaws = append(flaws, flaw{text: fmt.Sprintf(
			`also answer %s with %s, which is not dnsctl's: `+
				`answers mix unless each name below has its keys below it, with a "group" of its own`, n.name, text)})
	}
	if n.partial {
		flaws = append(flaws, flaw{text: fmt.Sprintf("read more than %d keys to answer %s, "+
			"and dnsctl has checked only the first of them for answers that mix", maxKeysBelow, n.name)})
	}
	return flaws
}
