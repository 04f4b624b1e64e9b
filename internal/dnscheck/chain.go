package dnscheck

import (
	"context"
	"time"
)

// Chain is the judgement of the way from the root to a public zone. The checks of a zone and the
// states of its names both rest on it.
type Chain struct {
	Delegation, DNSSEC Check
}

// Chain follows the way from the root to the zone. It asks no recursive resolver.
func (c *Client) Chain(ctx context.Context, zone Zone) Chain {
	return c.survey(ctx, zone).chain(time.Now())
}

func (s *survey) chain(now time.Time) Chain {
	return Chain{Delegation: s.delegation(), DNSSEC: s.dnssec(now)}
}

// WhyBroken says in one line what keeps resolvers from the zone's answers, or returns "".
func (c Chain) WhyBroken() string {
	for _, check := range []Check{c.Delegation, c.DNSSEC} {
		if check.Status == Fail {
			return check.headline()
		}
	}
	return ""
}
