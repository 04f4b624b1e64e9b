package retry

import (
	"context"
	"fmt"
	"testing"
)

func TestDoReturnsTheLastError(t *testing.T) {
	for name, c := range map[string]struct{ stopAt, cancelAt, want int }{
		"the call is final": {stopAt: 2, want: 2},
		"the tries run out": {want: 4},
		"the context ends":  {cancelAt: 3, want: 3},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		tries := 0
		err := Policy{Tries: 4}.Do(ctx, func() (bool, error) {
			tries++
			if tries == c.cancelAt {
				cancel()
			}
			return tries != c.stopAt, fmt.Errorf("try %d", tries)
		})
		cancel()
		if want := fmt.Sprint("try ", c.want); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}
