package main

import (
	"errors"
	"fmt"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/connect"
	"github.com/dnsctl/dnsctl/pkg/export"
)

func (a *app) exportZone(specs []cluster.Spec, input *inputFlags) error {
	session := a.session(input.connection)
	for _, spec := range specs {
		// No provider is used, but one that is malformed or not allowed fails here as in every command.
		if _, err := session.Traits(spec); err != nil {
			return err
		}
	}
	return a.printExport(specs, session.WithCloud, export.Zone)
}

func (a *app) exportTerraform(specs []cluster.Spec, input *inputFlags) error {
	err := a.printExport(specs, a.session(input.connection).WithProviders, export.Terraform)
	if errors.Is(err, connect.ErrNoProvider) {
		// The usual message offers providers for which there is no Terraform.
		return fmt.Errorf("%w: give --provider, spec.provider or %s as route53 or clouddns://PROJECT",
			connect.ErrNoProvider, connect.ProviderVariable)
	}
	return err
}

// printExport repeats the omissions on stderr, since the text mostly goes to a file.
func (a *app) printExport(
	specs []cluster.Spec, complete func(cluster.Spec) (cluster.Spec, error), write func([]cluster.Spec) (export.Result, error),
) (err error) {
	for i, spec := range specs {
		if specs[i], err = complete(spec); err != nil {
			return err
		}
	}
	result, err := write(specs)
	if err != nil {
		return err
	}
	a.out.print(result.Text)
	for _, omission := range result.Omitted {
		a.warn(omission.String())
	}
	return nil
}
