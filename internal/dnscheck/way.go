package dnscheck

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// way is every path from the root towards a name, a zone's or a CNAME's target.
type way struct {
	steps       []dnswalk.Step
	lacksFamily func(netip.Addr, error) bool
}

func (c *Client) newWay(steps []dnswalk.Step) way {
	return way{steps: steps, lacksFamily: c.walker.LacksFamily}
}

func (w way) referrals() []dnswalk.Step {
	return lists.Filter(w.steps, func(step dnswalk.Step) bool { return step.Outcome == dnswalk.Refers })
}

func isUsable(step dnswalk.Step) bool { return step.Outcome != dnswalk.Failed }

func stoppedAtLimit(step dnswalk.Step) bool { return errors.Is(step.Err, dnswalk.ErrLimit) }

// whyNoRoot returns "" unless the walk could not start.
func (w way) whyNoRoot() string {
	if slices.ContainsFunc(w.steps, isUsable) || slices.ContainsFunc(w.steps, stoppedAtLimit) {
		return ""
	}
	why := "no root server could be asked"
	if replied := lists.Find(w.steps, func(step dnswalk.Step) bool { return !dnswalk.Unasked(step.Err) }); replied != nil {
		why += fmt.Sprintf(" (%s %v)", replied.Addr, replied.Err)
	}
	return why
}

// stepsAfter returns the steps at the servers that a referral leads to.
func (w way) stepsAfter(referral dnswalk.Step) []dnswalk.Step {
	return lists.Filter(w.steps, func(step dnswalk.Step) bool {
		return step.Level == referral.Cut && slices.ContainsFunc(referral.Hosts, func(host dnswalk.Host) bool {
			mayBeLookedUp := len(host.Glue) == 0 || !dnsname.Within(host.Name, referral.Cut)
			return host.Name == step.Host && (mayBeLookedUp || slices.Contains(host.Glue, step.Addr))
		})
	})
}

// brokenLevel returns the steps at a zone on the way none of whose servers is usable, and whether
// each of them showed that, rather than staying silent.
func (w way) brokenLevel() (broken []dnswalk.Step, certain bool) {
	if !slices.ContainsFunc(w.steps, isUsable) {
		return w.steps, false
	}
	for _, referral := range w.referrals() {
		tried := w.stepsAfter(referral)
		if len(tried) == 0 || slices.ContainsFunc(tried, isUsable) {
			continue
		}
		broken = tried
		asked := lists.Filter(tried, func(step dnswalk.Step) bool { return !w.lacksFamily(step.Addr, step.Err) })
		if len(asked) > 0 && !slices.ContainsFunc(asked, func(step dnswalk.Step) bool { return dnswalk.Unasked(step.Err) }) {
			return asked, true
		}
	}
	return broken, false
}

// gambleOnTheWay finds a referral after which a resolver can be left with no server, though other paths lead on.
func (w way) gambleOnTheWay() (Check, bool) {
	stuck := lists.Filter(w.steps, dnswalk.Step.IsStuck)
	if len(stuck) == 0 {
		return Check{}, false
	}
	verdict, referral := Unknown, stuck[0]
	if proven := lists.Find(stuck, func(step dnswalk.Step) bool { return !dnswalk.Unasked(step.Obstacle) }); proven != nil {
		verdict, referral = Fail, *proven
	}

	expected := "a way to a server of " + referral.Cut + ", from each"
	if split, isSplit := errors.AsType[*dnswalk.Disagreement](referral.Obstacle); isSplit {
		message := contrast(disagreement(split.Host)+noWayOn(verdict), expected, describeViews(split.Host, split.Views))
		return Check{Status: verdict, Message: message, Fix: viewsFix(split.Wrong)}, true
	}
	level := dnswalk.Display(referral.Level)
	headline := fmt.Sprintf("the servers of %s disagree about %s%s", level, referral.Cut, noWayOn(verdict))
	return Check{
		Status:  verdict,
		Message: contrast(headline, expected, fmt.Sprintf("after asking %s, %v", referral.Server(), referral.Obstacle)),
		Fix:     oddServerFix(referral.Server(), referral.Level),
	}, true
}

// failures has a line for each of the first few steps.
func failures(steps []dnswalk.Step) []string {
	const shown = 8
	lines := slices.Compact(lists.Map(steps, func(step dnswalk.Step) string { return fmt.Sprintf("%s %v", step.Server(), step.Err) }))
	if len(lines) > shown {
		return append(lines[:shown], fmt.Sprintf("and %d more", len(lines)-shown))
	}
	return lines
}

// brokenChain is the finding for a level, on the way to a name, that has no usable server.
func brokenChain(name string, broken []dnswalk.Step, verdict Verdict) Check {
	level := dnswalk.Display(broken[0].Level)
	headline := fmt.Sprintf("the chain breaks above %s: no server of %s serves it", name, level)
	if verdict == Unknown {
		headline = fmt.Sprintf("no server of %s could be asked", level)
	}
	place := placeOfDelegation(broken[0].Level, "the zone above "+level)
	if dnsname.Parent(broken[0].Level) == "" {
		place = "in the root"
	}
	check := Check{Status: verdict, Fix: fmt.Sprintf("bring up the servers of %s, or mend its NS set and glue %s", level, place)}
	if limited := lists.Find(broken, stoppedAtLimit); limited != nil {
		headline = fmt.Sprintf("%s, a server of %s, %v", limited.Host, level, limited.Err)
		check.Fix, check.IsPastLimit = "give the zones on the way fewer name servers, and glue for them", true
	}
	check.Message = contrast(headline, "a reply about "+name+" from the servers of "+level, failures(broken)...)
	return check
}
