package providertest

import (
	"context"
	"errors"
	"fmt"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// ErrSkipped means that a case does not apply to the provider.
var ErrSkipped = errors.New("the case does not apply")

// Try runs a case outside go test, in a zone that may hold other records. It writes only below the
// name under, which must be unused, and leaves what it wrote for the caller to delete.
//
// It returns nil if the case holds. Otherwise the error is the first failure, and wraps ErrSkipped
// or the provider's own error, if there was one.
func (c Case) Try(ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone, under string) (err error) {
	if under == zone.Name || !dnsname.Within(under, zone.Name) {
		return fmt.Errorf("%q is not below the zone %s", under, zone.Name)
	}
	t := &trial{ctx: ctx}
	defer func() {
		if stopped := recover(); stopped != nil && stopped != t {
			panic(stopped)
		}
		err = t.err
	}()
	c.run(&session{tester: t, Store: Store{Provider: provider, Zone: zone}, under: under})
	return nil
}

// trial stands in for testing.T. It ends a case with a panic, which Try recovers.
type trial struct {
	ctx context.Context
	err error
}

func (*trial) Helper()                    {}
func (t *trial) Context() context.Context { return t.ctx }

func (t *trial) Errorf(format string, args ...any) {
	if t.err != nil {
		return
	}
	failed := &failure{message: fmt.Sprintf(format, args...)}
	for _, arg := range args {
		if cause, ok := arg.(error); ok {
			failed.causes = append(failed.causes, cause)
		}
	}
	t.err = failed
}

func (t *trial) Fatalf(format string, args ...any) {
	t.Errorf(format, args...)
	panic(t)
}

func (t *trial) Fatal(args ...any) { t.Fatalf("%s", fmt.Sprint(args...)) }
func (t *trial) Skip(args ...any)  { t.Fatalf("%v: %s", ErrSkipped, fmt.Sprint(args...)) }

func (t *trial) Skipf(format string, args ...any) { t.Skip(fmt.Sprintf(format, args...)) }

// failure is a case's message, and the errors that it quotes.
type failure struct {
	message string
	causes  []error
}

func (f *failure) Error() string   { return f.message }
func (f *failure) Unwrap() []error { return f.causes }
