package dnscheck

import (
	"context"
	"errors"
	"fmt"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// ChainEnd is the last name of a chain of CNAMEs.
type ChainEnd struct {
	// Chain has the names on the way, from the first to the last.
	Chain []string
	// DeniedBy is a server that says NXDOMAIN, if all of those that answer for the name do.
	DeniedBy string
	// Err says why no server could be heard.
	Err error
}

// Name returns the chain's last.
func (e ChainEnd) Name() string { return e.Chain[len(e.Chain)-1] }

// IsGone reports whether the name is proven not to exist. One with no address does exist.
func (e ChainEnd) IsGone() bool { return e.DeniedBy != "" }

// FindEnd follows a name's CNAMEs from the root, and says whether the last name exists. It asks the
// resolver only if that is all there is to ask.
func (c *Client) FindEnd(ctx context.Context, name string) ChainEnd {
	end := ChainEnd{Chain: []string{name}}
	for range dnswalk.MaxCNAMEs {
		answers, err := c.answersFor(ctx, end.Name(), dns.TypeA)
		if err != nil {
			end.Err = err
			return end
		}
		next := aliasIn(answers, end.Name())
		if next == "" {
			end.DeniedBy = deniedBy(answers)
			return end
		}
		end.Chain = append(end.Chain, next)
	}
	end.Err = fmt.Errorf("its CNAMEs make a loop, or are more than the %d that resolvers follow", dnswalk.MaxCNAMEs)
	return end
}

// AliasOf returns the target of a name's CNAME, or "". It asks for that type, which no resolver follows,
// so none comes to remember that the target is missing.
func (c *Client) AliasOf(ctx context.Context, name string) (string, error) {
	answers, err := c.answersFor(ctx, name, dns.TypeCNAME)
	return aliasIn(answers, name), err
}

// answersFor returns what each server that holds the name says. That is at least one, or an error.
func (c *Client) answersFor(ctx context.Context, name string, qtype uint16) ([]dnswalk.Step, error) {
	if !c.canWalk(ctx) {
		reply := c.askThroughResolver(ctx, name, qtype)
		if reply.Err != nil && c.askThroughResolver(ctx, "", dns.TypeNS).Err != nil {
			return nil, fmt.Errorf("no DNS could be asked: the root is out of reach, and the resolver %w", reply.Err)
		}
		if err := reply.Failure(); err != nil {
			return nil, fmt.Errorf("only the resolver can be asked, and it %w", err)
		}
		return []dnswalk.Step{{Host: "the resolver", Reply: reply.Msg}}, nil
	}

	steps := c.walker.Paths(ctx, name, qtype)
	if answers := lists.Filter(steps, func(step dnswalk.Step) bool { return step.Outcome == dnswalk.Answers }); len(answers) > 0 {
		return answers, nil
	}
	failures := lists.Filter(steps, func(step dnswalk.Step) bool { return step.Err != nil })
	if len(failures) == 0 {
		return nil, errors.New("no server answers for it")
	}
	deepest := failures[len(failures)-1]
	return nil, fmt.Errorf("%s, a server of %s, %w", deepest.Server(), dnswalk.Display(deepest.Level), deepest.Err)
}

func aliasIn(answers []dnswalk.Step, name string) string {
	for _, answer := range answers {
		if target, isAlias := dnswalk.CNAMETarget(answer.Reply.Answer, name); isAlias {
			return target
		}
	}
	return ""
}

func deniedBy(answers []dnswalk.Step) string {
	for _, answer := range answers {
		if answer.Reply.Rcode != dns.RcodeNameError {
			return ""
		}
	}
	return answers[0].Server()
}

// canWalk reports whether questions may go to the root, and reach it.
func (c *Client) canWalk(ctx context.Context) bool {
	if c.walker.HasHeardRoot() {
		return true
	}
	reaches, _ := c.reachesRoot.Get(struct{}{}, func() (bool, error) {
		return !c.RecursiveOnly && c.newWay(c.walker.Paths(ctx, "", dns.TypeSOA)).whyNoRoot() == "", nil
	})
	return reaches
}

func (c *Client) askThroughResolver(ctx context.Context, name string, qtype uint16) Reply {
	resolver, err := c.ResolverAddress(ctx)
	if err != nil {
		return Reply{Err: fmt.Errorf("cannot be found: %w", err)}
	}
	return c.Ask(ctx, dnswalk.Question{Server: resolver, Name: name, Type: qtype, Recursive: true})[0]
}

// ResolverKnows reports whether the user's resolver has a name, as it has a company's own.
func (c *Client) ResolverKnows(ctx context.Context, name string) bool {
	reply := c.askThroughResolver(ctx, name, dns.TypeA)
	// A server that does not recurse gives a referral, which says nothing of the name.
	return reply.Err == nil && reply.Rcode == dns.RcodeSuccess && (reply.RecursionAvailable || reply.Authoritative)
}

// ResolverFailsOn reports whether the user's resolver has tried to find a name's address, and has failed.
func (c *Client) ResolverFailsOn(ctx context.Context, name string) bool {
	reply := c.askThroughResolver(ctx, name, dns.TypeA)
	return reply.Err == nil && reply.RecursionAvailable && reply.Rcode == dns.RcodeServerFailure
}
