package connect

import (
	"context"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// unopened is a provider without usable credentials or settings. It fails its own clusters only.
type unopened struct {
	traits dnsprovider.Traits
	err    error
}

// As a parent it must fail with its own error, not as a store that cannot hold a delegation.
var _ dnsprovider.Browser = (*unopened)(nil)

func (u *unopened) Traits() dnsprovider.Traits { return u.traits }

func (*unopened) Check([]dnsprovider.Change) error { return nil }

func (u *unopened) Zones(context.Context, dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	return nil, u.err
}

func (u *unopened) Get(context.Context, dnsprovider.Zone, []string) ([]dnsprovider.RecordSet, error) {
	return nil, u.err
}

func (u *unopened) Below(context.Context, dnsprovider.Zone, string, int) ([]dnsprovider.RecordSet, error) {
	return nil, u.err
}

func (u *unopened) Apply(context.Context, dnsprovider.Zone, []dnsprovider.Change) (dnsprovider.Receipt, error) {
	return dnsprovider.Receipt{}, u.err
}
