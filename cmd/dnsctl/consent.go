package main

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/dnsctl/dnsctl/pkg/plan"
)

// errDeclined ends a run with exit 1, since its work is not done, but is no error to the one who chose it.
var errDeclined = errors.New("nothing was written: the answer was not yes")

func (r *changeRun) getConsent(ctx context.Context, plans []*plan.Plan) error {
	r.hasConsent = r.yes
	isWritable := slices.ContainsFunc(plans, (*plan.Plan).Writable)
	writesLater := r.wait > 0 && slices.ContainsFunc(plans, (*plan.Plan).WaitsForLoadBalancer)
	if r.hasConsent || !isWritable && !writesLater {
		return nil
	}
	keyboard := r.openKeyboard()
	switch {
	case keyboard == nil && isWritable:
		return errors.New("nothing was written: there is no terminal to ask on; add --yes to go ahead")
	case keyboard == nil:
		return nil
	}
	defer keyboard.Close()

	// Nobody should be asked about a plan that went to a file or a pipe.
	if !isTerminal(r.text().writer) {
		for _, p := range r.worthShowing(plans) {
			r.printPlan(r.log, p)
		}
	}
	r.log.linef("")
	if r.isFleet {
		r.log.linef("%s", totalsOf(plans).atStake())
	}
	agreed, err := console{in: keyboard, log: r.log}.confirm(ctx, "Make these changes?")
	r.hasConsent = agreed
	if err == nil && !agreed {
		return errDeclined
	}
	return err
}

// openKeyboard returns where an answer is typed, or nil if no one is there to type it.
func (a *app) openKeyboard() io.ReadCloser {
	if !a.stdinIsSpent && isTerminal(a.in) {
		return io.NopCloser(a.in)
	}
	// A spec that is piped in leaves the terminal itself.
	if !a.stdinIsSpent || !isTerminal(a.log.writer) {
		return nil
	}
	device := "/dev/tty"
	if runtime.GOOS == "windows" {
		device = "CONIN$"
	}
	terminal, err := os.Open(device)
	if err != nil {
		return nil
	}
	return terminal
}
