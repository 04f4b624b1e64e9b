package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/dnsctl/dnsctl/internal/util/cancellable"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/connect"
	"github.com/dnsctl/dnsctl/pkg/export"
)

func (a *app) exportZone(ctx context.Context, specs []cluster.Spec, input *inputFlags) error {
	session := a.session(input.connection)
	for _, spec := range specs {
		// No provider is used, but one that is malformed or not allowed fails here as in every command.
		if _, err := session.Traits(spec); err != nil {
			return err
		}
	}
	return a.printExport(ctx, specs, session.WithCloud, export.Zone)
}

func (a *app) exportTerraform(ctx context.Context, specs []cluster.Spec, input *inputFlags) error {
	err := a.printExport(ctx, specs, a.session(input.connection).WithProviders, export.Terraform)
	if errors.Is(err, connect.ErrNoProvider) {
		// The usual message offers providers for which there is no Terraform.
		return fmt.Errorf("%w: give --provider, spec.provider or %s as route53 or clouddns://PROJECT",
			connect.ErrNoProvider, connect.ProviderVariable)
	}
	return err
}

// printExport repeats the omissions on stderr, since the text mostly goes to a file.
func (a *app) printExport(
	ctx context.Context, specs []cluster.Spec,
	complete func(cluster.Spec) (cluster.Spec, error), write func([]cluster.Spec) (export.Result, error),
) (err error) {
	for i, spec := range specs {
		if specs[i], err = complete(spec); err != nil {
			return err
		}
	}
	// A large fleet takes minutes.
	result, err := cancellable.Run(ctx, func() (export.Result, error) { return write(specs) })
	if err != nil {
		return err
	}
	a.out.print(result.Text)
	for _, omission := range result.Omitted {
		a.warn(omission.String())
	}
	return nil
}
