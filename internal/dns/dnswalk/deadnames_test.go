package dnswalk_test

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
)

// Each way was served on NSD. A cold Unbound 1.17.1 gave up in some runs on each that has too many, and never on the others.
// TestDeadNamesAgainstUnbound shows how.
func TestDeadNamesAreTooManyWhereUnboundGivesUp(t *testing.T) {
	var none []netip.Addr
	ipv4 := []netip.Addr{netip.MustParseAddr("192.0.2.1")}
	both := append(slices.Clone(ipv4), netip.MustParseAddr("2001:db8::1"))
	type referral struct {
		dead, live int
		glue       []netip.Addr
	}
	for _, c := range []struct {
		way        []referral
		areTooMany bool
	}{
		{[]referral{{0, 1, ipv4}, {5, 1, none}}, false},
		{[]referral{{1, 1, ipv4}, {3, 1, none}}, false},
		{[]referral{{1, 1, ipv4}, {4, 1, none}}, true},
		{[]referral{{2, 1, ipv4}, {2, 1, none}}, true},
		{[]referral{{8, 1, ipv4}, {1, 1, none}}, false},
		{[]referral{{8, 1, ipv4}, {8, 1, ipv4}}, false},
		{[]referral{{1, 2, ipv4}, {2, 1, none}}, false},
		{[]referral{{1, 2, ipv4}, {3, 1, none}}, true},
		{[]referral{{2, 2, ipv4}, {1, 1, none}}, true},
		{[]referral{{1, 4, ipv4}, {1, 1, none}}, true},
		{[]referral{{2, 4, ipv4}, {0, 1, none}}, false},
		{[]referral{{1, 1, both}, {4, 1, none}}, false},
		{[]referral{{1, 1, both}, {5, 1, none}}, true},
		{[]referral{{8, 1, both}, {2, 1, none}}, false},
		{[]referral{{8, 1, both}, {3, 1, none}}, true},
		{[]referral{{1, 1, ipv4}, {1, 1, ipv4}, {2, 1, none}}, false},
		{[]referral{{1, 1, ipv4}, {1, 1, ipv4}, {3, 1, none}}, true},
		{[]referral{{8, 1, ipv4}, {1, 1, ipv4}, {1, 1, none}}, false},
		{[]referral{{1, 1, ipv4}, {2, 1, ipv4}, {1, 1, none}}, true},
		{[]referral{{3, 1, ipv4}, {3, 1, ipv4}, {1, 1, none}}, true},
		{[]referral{{3, 1, ipv4}, {3, 1, ipv4}, {2, 1, none}}, true},
		{[]referral{{3, 1, ipv4}, {3, 1, ipv4}, {3, 1, ipv4}}, false},
		{[]referral{{1, 2, none}, {3, 1, ipv4}, {4, 1, none}}, true},
		{[]referral{{1, 3, none}, {2, 1, ipv4}, {3, 1, none}}, true},
		{[]referral{{1, 4, none}, {2, 1, ipv4}, {2, 1, none}}, true},
		{[]referral{{1, 1, none}, {8, 1, ipv4}, {1, 1, none}}, false},
		{[]referral{{1, 1, none}, {8, 1, ipv4}, {2, 1, none}}, true},
	} {
		var dead dnswalk.DeadNames
		for cut, r := range c.way {
			hosts := slices.Repeat([]dnswalk.Host{{Name: "live", Glue: r.glue}}, r.live)
			for i := range r.dead {
				hosts = append(hosts, dnswalk.Host{Name: fmt.Sprintf("dead%d.cut%d", i, cut)})
			}
			dead = dead.Then(dnswalk.DeadNamesAmong("live", hosts, hasAnyGlue, resolveOnlyLive))
		}
		if got := dead.TooMany(); (got != nil) != c.areTooMany {
			t.Errorf("on %v got %v, want too many: %t", c.way, got, c.areTooMany)
		}
	}
}

func TestAServerThatIsNamedInAnotherZoneAddsNoDeadLookups(t *testing.T) {
	hosts := slices.Repeat([]dnswalk.Host{{Name: "live", Glue: []netip.Addr{netip.MustParseAddr("192.0.2.1")}}}, 4)
	later := dnswalk.DeadNamesAmong("later", []dnswalk.Host{{Name: "live"}, {Name: "dead2"}}, hasAnyGlue, resolveOnlyLive)
	for zone, areTooMany := range map[string]bool{"live": true, "sibling": false} {
		first := dnswalk.DeadNamesAmong(zone, append(hosts, dnswalk.Host{Name: "dead1"}), hasAnyGlue, resolveOnlyLive)
		if got := first.Then(later).TooMany(); (got != nil) != areTooMany {
			t.Errorf("below %s got %v", zone, got)
		}
	}
}

func TestDeadNamesBesideGlueCountAgainUnlessTheyWereLookedUp(t *testing.T) {
	referral := func(dead int, glue ...netip.Addr) dnswalk.DeadNames {
		hosts := []dnswalk.Host{{Name: "live", Glue: glue}}
		for i := range dead {
			hosts = append(hosts, dnswalk.Host{Name: fmt.Sprint("dead", i)})
		}
		return dnswalk.DeadNamesAmong("sibling", hosts, hasAnyGlue, resolveOnlyLive)
	}
	for _, c := range []struct {
		besideGlue, later int
		areTooMany        bool
	}{{3, 3, false}, {5, 5, false}, {6, 6, true}, {8, 8, true}, {8, 2, false}, {8, 3, true}} {
		way := referral(c.besideGlue, netip.MustParseAddr("192.0.2.1")).Then(referral(c.later))
		if got := way.TooMany(); (got != nil) != c.areTooMany {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func hasAnyGlue(host dnswalk.Host) bool { return len(host.Glue) > 0 }

func resolveOnlyLive(host string) dnswalk.Resolution {
	if host == "live" {
		return dnswalk.Resolution{}
	}
	return dnswalk.Resolution{Err: errors.New("does not exist")}
}
