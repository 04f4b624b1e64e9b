// Command dnsctl takes a Kubernetes cluster from a spec to DNS that is proven to resolve.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	limitMemory()
	stopping := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// Under nohup, a terminal that closes must not stop the run.
	if !signal.Ignored(syscall.SIGHUP) {
		stopping = append(stopping, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stopping...)
	// The first signal lets a write in flight be settled. A second one ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
