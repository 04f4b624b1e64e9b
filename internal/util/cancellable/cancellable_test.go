package cancellable

import (
	"context"
	"errors"
	"testing"
)

func TestRunLeavesWorkThatOutlastsTheContext(t *testing.T) {
	stopped := errors.New("stopped")
	ctx, cancel := context.WithCancelCause(t.Context())
	release := make(chan struct{})
	defer close(release)
	got, err := Run(ctx, func() (int, error) {
		cancel(stopped)
		<-release
		return 1, nil
	})
	if got != 0 || !errors.Is(err, stopped) {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestRunReturnsBothResults(t *testing.T) {
	failure := errors.New("failure")
	if got, err := Run(t.Context(), func() (int, error) { return 1, failure }); got != 1 || !errors.Is(err, failure) {
		t.Errorf("got %d, %v", got, err)
	}
}
