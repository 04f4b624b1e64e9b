package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/pkg/connect"
)

func addProviderFlag(cmd *cobra.Command, url *string) {
	const usage = "`URL` of the DNS provider, such as route53 or coredns+file://DIR (or $" + connect.ProviderVariable + ")"
	cmd.Flags().StringVar(url, "provider", "", usage)
}

// newSession returns a session whose messages name the flags. It is closed when the run ends.
func (a *app) newSession(opts connect.Options) *connect.Session {
	opts.Labels = connect.Labels{Provider: "--provider", Parent: "--delegate", AnyOption: "a flag"}
	session := connect.New(opts)
	a.sessions = append(a.sessions, session)
	return session
}

// closeSessions only logs a failure, since every result has been reported by now.
func (a *app) closeSessions() {
	for _, session := range a.sessions {
		if err := session.Close(); err != nil {
			slog.Debug("closing a provider", "error", err)
		}
	}
}

// session returns the one session of a command that has these flags.
func (a *app) session(f *inputFlags) *connect.Session {
	if f.session == nil {
		f.session = a.newSession(connect.Options{Provider: f.provider, Parent: f.delegate, ProviderOptional: f.providerOptional})
	}
	return f.session
}
