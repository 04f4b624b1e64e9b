package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/pkg/connect"
)

// connectionFlags say which providers and clouds a run uses.
type connectionFlags struct {
	provider, delegate string
	// providerOptional lets a cluster have no provider.
	providerOptional bool
	// session is nil until app.session makes it.
	session *connect.Session
}

func addConnectionFlags(cmd *cobra.Command) *connectionFlags {
	f := &connectionFlags{}
	const usage = "`URL` of the DNS provider, such as route53 or coredns+file://DIR (or $" + connect.ProviderVariable + ")"
	cmd.Flags().StringVar(&f.provider, "provider", "", usage)
	completeWith(cmd, "provider", cobra.FixedCompletions(providerurl.Starts(), cobra.ShellCompDirectiveNoSpace|noFiles))
	return f
}

// session returns the one session of a command that has these flags. Its messages name the flags,
// and it is closed when the run ends.
func (a *app) session(f *connectionFlags) *connect.Session {
	if f.session == nil {
		f.session = connect.New(connect.Options{
			Provider: f.provider, Parent: f.delegate, ProviderOptional: f.providerOptional,
			Labels: connect.Labels{Provider: "--provider", Parent: "--delegate", AnyOption: "a flag"},
		})
		a.sessions = append(a.sessions, f.session)
	}
	return f.session
}

// closeSessions only logs a failure, since every result has been reported by now.
func (a *app) closeSessions() {
	for _, session := range a.sessions {
		if err := session.Close(); err != nil {
			slog.Debug("closing a provider", "error", err)
		}
	}
}
