//go:build e2e

package worlds

import (
	"testing"
	"time"
)

// A kind counts only where it changes what is served, and no other fault stops resolvers before they meet it.
func TestE2EEveryKindOccurs(t *testing.T) {
	now := time.Now()
	served := func(w world) string {
		return site{grow(w), 1}.layout(now).String()
	}
	occurred := map[*kind]bool{}
	for seed := 1; seed <= defaultWorlds; seed++ {
		w := draw(seed)
		for i, f := range w.faults {
			if !occurred[f.kind] && w.exposes(i) && served(w) != served(w.withoutFault(i)) {
				occurred[f.kind] = true
			}
		}
	}
	for _, k := range kinds {
		if !occurred[k] {
			t.Errorf("no world has %s", k.name)
		}
	}
}

func TestE2EEveryShapeAndOutcomeOccurs(t *testing.T) {
	occurred := map[any]bool{}
	type cut struct {
		parent signing
		child  security
	}
	for seed := 1; seed <= defaultWorlds; seed++ {
		grown := grow(draw(seed))
		occurred[len(grown.zones)] = true
		occurred[grown.predict().api] = true
		for _, z := range grown.zones[1:] {
			if grown.reach(z).isCurrent() && (z.parent.security() == secure || !z.parent.isSigned()) {
				occurred[cut{z.parent.signing, z.security()}] = true
			}
		}
	}
	wanted := []any{
		2, 3, 4,
		specAnswer, oldAnswer, wildcardAnswer, noAnswer, timeOut, specAnswer | oldAnswer, specAnswer | noAnswer,
		cut{unsigned, insecure},
	}
	for _, parent := range []signing{nsec, nsec3, optOut} {
		wanted = append(wanted, cut{parent, secure}, cut{parent, insecure}, cut{parent, bogus})
	}
	for _, want := range wanted {
		if !occurred[want] {
			t.Errorf("no world has %T %+[1]v", want)
		}
	}
}
