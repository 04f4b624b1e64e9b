package grace_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dnsctl/dnsctl/internal/util/grace"
)

var errInterrupted = errors.New("interrupted")

func TestStepsAfterAStopShareOnePeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run, stop := context.WithCancelCause(t.Context())
		run, release := grace.Share(run)
		defer release()
		time.Sleep(time.Minute)
		stop(errInterrupted)
		stoppedAt := time.Now()

		time.Sleep(time.Second)
		part, releasePart := grace.Share(run)
		defer releasePart()
		step, cancel := grace.OutlastUpTo(part, time.Hour)
		defer cancel()
		<-step.Done()
		if took := time.Since(stoppedAt); took != grace.Period || !errors.Is(context.Cause(step), errInterrupted) {
			t.Errorf("the step ended %v after the stop, with %v", took, context.Cause(step))
		}

		late, cancelLate := grace.Outlast(run)
		defer cancelLate()
		if late.Err() == nil {
			t.Error("a step could still start")
		}
	})
}

func TestAStepHasItsOwnTimeWhileTheRunGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run, release := grace.Share(t.Context())
		defer release()
		wait, endWait := context.WithCancel(run)
		endWait()
		start := time.Now()
		step, cancel := grace.OutlastUpTo(wait, time.Minute)
		defer cancel()
		<-step.Done()
		if took := time.Since(start); took != time.Minute {
			t.Errorf("the step ended after %v", took)
		}
	})
}
