package main

import (
	"cmp"
	"context"
	"fmt"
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
			a.document["version"] = currentVersion()
			a.text().linef("%s", versionLine())
			return nil
		}),
	}
}

// addVersionFlag stands in for cobra's, whose wording only a template can change. A program that runs any
// template keeps every method of its libraries, which makes this one half as large again.
func (a *app) addVersionFlag(root *cobra.Command) {
	isAsked := root.Flags().Bool("version", false, "print the version")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if !*isAsked {
			return cmd.Help()
		}
		a.out.linef("%s", versionLine())
		return nil
	}
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return version
}

func versionLine() string {
	return fmt.Sprintf("dnsctl %s (%s, %s/%s)", currentVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
