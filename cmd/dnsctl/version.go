package main

import (
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release.
var version string

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: a.action(func(context.Context, []string) error {
			shown := version
			if info, ok := debug.ReadBuildInfo(); ok && shown == "" {
				shown = info.Main.Version
			}
			a.document["version"] = shown
			a.text().linef("dnsctl %s (%s, %s/%s)", shown, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return nil
		}),
	}
}
