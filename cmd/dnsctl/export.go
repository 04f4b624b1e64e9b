package main

import (
	"context"
	"errors"
	"fmt"
	"io"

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
	return a.printExport(ctx, specs, session.WithCloud, writeZone)
}

func writeZone(ctx context.Context, w io.Writer, specs []cluster.Spec) ([]export.Omission, error) {
	result, err := cancellable.Run(ctx, func() (export.Result, error) { return export.Zone(specs) })
	if err != nil {
		return nil, err
	}
	_, err = io.WriteString(w, result.Text)
	return result.Omitted, err
}

func (a *app) exportTerraform(ctx context.Context, specs []cluster.Spec, input *inputFlags) error {
	err := a.printExport(ctx, specs, a.session(input.connection).WithProviders, export.WriteTerraform)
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
	complete func(cluster.Spec) (cluster.Spec, error),
	write func(context.Context, io.Writer, []cluster.Spec) ([]export.Omission, error),
) (err error) {
	for i, spec := range specs {
		if specs[i], err = complete(spec); err != nil {
			return err
		}
	}
	omitted, err := write(ctx, a.out, specs)
	// The stream's own failure is reported as the run ends.
	if err != nil && a.out.err == nil {
		return err
	}
	for _, omission := range omitted {
		a.warn(omission.String())
	}
	return nil
}
