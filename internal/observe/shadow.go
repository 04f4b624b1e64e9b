package observe

import (
	"context"
	"errors"

	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// shadowedNames looks at the public zone around a private one, if the same provider has it. On an
// attached network, the private zone alone answers for everything under its name.
func (r *reader) shadowedNames(ctx context.Context, g *Group) ([]string, error) {
	browser, ok := g.Provider.(dnsprovider.Browser)
	if !ok {
		return nil, nil
	}
	public, err := r.publicZoneHolding(ctx, g.Provider, g.Zone.Name)
	if _, none := errors.AsType[*ZoneError](err); none {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	sets, err := browser.Below(ctx, public, g.Zone.Name, sampleSize)
	if err != nil {
		return nil, err
	}

	wanted := map[string]bool{}
	for _, c := range g.Clusters {
		for _, name := range c.State.Names() {
			wanted[name] = true
		}
	}
	var names []string
	for _, set := range sets {
		isApex := set.Name == public.Name && (set.Type == "SOA" || set.Type == "NS")
		if !isApex && !inventory.IsName(set.Name) && !wanted[set.Name] {
			names = append(names, set.Name)
		}
	}
	private, err := Records(ctx, g.Provider, g.Zone.Zone, names)
	return lists.Filter(lists.SortedSet(names), func(name string) bool { return len(private[name]) == 0 }), err
}
