package main

import (
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/pkg/connect"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

// connectionFlags say which providers and clouds a run uses.
type connectionFlags struct {
	provider, delegate, cloud string
	reverseProvider           string
	allow                     allowFlag
	// dns says where to ask about classless reverse delegations.
	dns validate.Options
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

// addCloud adds the flags of a command that looks up load balancers.
func (f *connectionFlags) addCloud(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.cloud, "cloud", "", "`URL` of the AWS account that has the load balancers and VPCs, such as aws://?role=ARN")
	completeWith(cmd, "cloud", cobra.FixedCompletions([]string{providerurl.AWS + "://"}, cobra.ShellCompDirectiveNoSpace|noFiles))
}

// addReverse adds the flag of a command that works on PTR records.
func (f *connectionFlags) addReverse(cmd *cobra.Command) {
	const usage = "`URL` of the provider that has the reverse zones, in place of the spec's"
	cmd.Flags().StringVar(&f.reverseProvider, "reverse-provider", "", usage)
	completeWith(cmd, "reverse-provider", cobra.FixedCompletions(providerurl.Starts(), cobra.ShellCompDirectiveNoSpace|noFiles))
}

// addAllow adds the flag of a command that takes URLs from a spec or a saved plan.
func (f *connectionFlags) addAllow(cmd *cobra.Command) {
	cmd.Flags().Var(&f.allow, "allow", "take a URL from a spec or a saved plan only if it matches a `pattern` (repeatable)")
}

// args returns the flags as a later command would give them.
func (f *connectionFlags) args() []string {
	var args []string
	if f.provider != "" {
		args = append(args, "--provider", f.provider)
	}
	if f.cloud != "" {
		args = append(args, "--cloud", f.cloud)
	}
	for _, pattern := range f.allow.patterns {
		args = append(args, "--allow", pattern)
	}
	return args
}

// allowFlag refuses an empty pattern, so a variable that a pipeline left unset does not lift the limit.
type allowFlag struct {
	patterns []string
	list     *connect.AllowList
}

func (f *allowFlag) Set(pattern string) (err error) {
	f.patterns = append(f.patterns, pattern)
	f.list, err = connect.Allow(f.patterns...)
	return err
}

func (f *allowFlag) String() string { return strings.Join(f.patterns, " ") }

// Type is pflag's name for a flag that may be repeated, which shell completion goes by.
func (*allowFlag) Type() string { return "stringArray" }

// session returns the one session of a command that has these flags. Its messages name the flags,
// and it is closed when the run ends.
func (a *app) session(f *connectionFlags) *connect.Session {
	if f.session == nil {
		f.session = connect.New(connect.Options{
			Provider: f.provider, Parent: f.delegate, Cloud: f.cloud, Allow: f.allow.list, ProviderOptional: f.providerOptional,
			ReverseProvider: f.reverseProvider, DNS: f.dns,
			Labels: connect.Labels{
				Provider: "--provider", Parent: "--delegate", Cloud: "--cloud", Allow: "--allow", ReverseProvider: "--reverse-provider",
				AnyOption: "a flag",
			},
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
