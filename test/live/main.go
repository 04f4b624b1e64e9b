// Command live tries the conformance suite and a cluster's whole life in a zone of a real account,
// and reports which assumptions about the service held. make live builds and runs it.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/connect"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/providertest"
)

// The exit codes mean what dnsctl's do.
const (
	exitHeld    = 0
	exitUnknown = 1
	exitBroken  = 3
)

// caseLimit leaves room for the five minutes that the suite waits for a change to be served.
const caseLimit = 10 * time.Minute

const usage = `give both arguments on make's command line, with the URL in quotes:
  make live PROVIDER='route53://?profile=dns&region=eu-west-1' ZONE=dev.example.com`

const announcement = `This writes to the zone %[1]s on %[2]s, and only below

  %[3]s

It creates, changes and deletes about 60 record sets there: A, AAAA, CNAME, TXT, SRV, CAA, NS and,
where the store has them, an alias. They lead to example.net and to addresses that are not routed.
No other set is written, though the zone's serial may rise. No zone is created, attached or deleted.
All of it is deleted at the end, also after a failure or Ctrl-C.

`

func main() {
	// The signals stay caught to the end, so that a second Ctrl-C can't cut the clean-up short.
	ctx, _ := interruptible(context.Background())
	code, err := run(ctx, os.Args[1:], os.Stdout)
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
	}
	os.Exit(code)
}

// interruptible also catches SIGPIPE, since Ctrl-C ends the tee that the output may go to.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
}

// run returns an error only if nothing was written.
func run(ctx context.Context, args []string, out io.Writer) (code int, err error) {
	// With an empty URL, connect would take one from the environment.
	if len(args) != 2 || strings.TrimSpace(args[0]) == "" || strings.TrimSpace(args[1]) == "" {
		return exitUnknown, errors.New(usage)
	}
	url, err := providerurl.Parse(args[0])
	if err != nil {
		return exitUnknown, err
	}
	session := connect.New(connect.Options{Provider: args[0], Labels: connect.Labels{Provider: "PROVIDER"}})
	defer session.Close()
	provider, err := session.Provider(ctx)
	if err != nil {
		return exitUnknown, err
	}
	zone, err := findZone(ctx, provider, strings.TrimSpace(args[1]))
	if err != nil {
		return exitUnknown, err
	}
	guarded := newGuard(provider, zone, "dnsctl-live-"+strings.ToLower(rand.Text()[:12]))
	if err := guarded.requireUnused(ctx); err != nil {
		return exitUnknown, err
	}

	fmt.Fprintf(out, announcement, zone.Name, url.Scheme, guarded.domain)
	found := tryAll(ctx, guarded, out)
	if len(found.left) > 0 || found.cleanUpErr != nil {
		fmt.Fprintf(out, "\nThe clean-up failed. Delete by hand what is below %s.\n", guarded.domain)
		for _, set := range found.left {
			fmt.Fprintf(out, "  %s %s\n", set.Name, set.Type)
		}
	}
	fmt.Fprint(out, "\n", found.text(newRedactor(url, zone, os.Environ())))
	return found.exitCode(), nil
}

// findZone takes a zone's name or, where several have that name, its id.
func findZone(ctx context.Context, provider dnsprovider.Provider, nameOrID string) (dnsprovider.Zone, error) {
	var zones []dnsprovider.Zone
	var byName, byID error
	if name, notName := dnsname.Parse(nameOrID); notName == nil {
		zones, byName = provider.Zones(ctx, dnsprovider.ZoneQuery{Name: name})
	}
	// Only a zone file's id has a dot.
	if len(zones) == 0 && (!strings.Contains(nameOrID, ".") || !provider.Traits().Visibility) {
		zones, byID = provider.Zones(ctx, dnsprovider.ZoneQuery{ID: nameOrID})
	}
	// A read that failed does not show that the zone is absent.
	switch err := cmp.Or(byName, byID); {
	case len(zones) == 0 && err != nil:
		return dnsprovider.Zone{}, err
	case len(zones) == 0:
		return dnsprovider.Zone{}, fmt.Errorf("there is no zone %s; dnsctl zones lists what there is", nameOrID)
	case len(zones) > 1:
		ids := lists.Map(zones, func(zone dnsprovider.Zone) string { return zone.ID })
		return dnsprovider.Zone{}, fmt.Errorf("%d zones are called %s; give one's id as ZONE: %s",
			len(zones), nameOrID, strings.Join(ids, ", "))
	case zones[0].ReadOnly != "":
		return dnsprovider.Zone{}, fmt.Errorf("the zone %s must not be changed: %s", nameOrID, zones[0].ReadOnly)
	}
	return zones[0], nil
}

// tryAll gives each case a name of its own, so that what one leaves can't fail the next.
func tryAll(ctx context.Context, guarded *guard, out io.Writer) (found report) {
	found = report{store: guarded.Traits().Name, private: guarded.zone.Private}
	defer func() {
		fmt.Fprintln(out, "Cleaning up.")
		found.left, found.cleanUpErr = guarded.cleanUp(context.WithoutCancel(ctx))
		found.inDoubt = guarded.inDoubt.Load()
	}()
	cases := providertest.RecordCases()
	for i, c := range cases {
		err := errInterrupted
		if ctx.Err() == nil {
			fmt.Fprintf(out, "%2d/%d %s\n", i+1, len(cases), c.Name)
			limited, cancel := context.WithTimeout(ctx, caseLimit)
			err = c.Try(limited, guarded.provider(), guarded.zone, fmt.Sprintf("t%d.%s", i+1, guarded.domain))
			cancel()
		}
		if err != nil && ctx.Err() != nil {
			err = errInterrupted
		}
		found.results = append(found.results, judge(c.Name, err))
	}
	return found
}
