package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/util/grace"
	"github.com/dnsctl/dnsctl/pkg/connect"
)

// app is one run of the command.
type app struct {
	console
	results
	format   string
	timeout  time.Duration
	wait     time.Duration
	sessions []*connect.Session
	outFile  outFile
	// defaultTimeout is nil if --timeout was given.
	defaultTimeout *growingTimeout
	// stdinIsSpent is set if it held the input, and so cannot hold an answer.
	stdinIsSpent bool
}

// run returns the exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{console: newConsole(stdin, stdout, stderr), outFile: outFile{args: args}}
	defer a.closeSessions()
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	a.reportSharedErrors()
	if err != nil {
		// cobra stops at a bad flag, perhaps before it has seen -o.
		a.format = cmp.Or(formatAskedFor(args), a.format)
		a.end(err)
	}
	if hasRun := err != nil || a.document != nil; hasRun {
		a.outFile.removeUnlessWritten()
		a.printResults(cmd)
	}
	if a.out.err != nil {
		a.fail("", fmt.Errorf("writing the results: %w", a.out.err))
	}
	return a.exitCode()
}

// end reports what stopped the run.
func (a *app) end(err error) {
	const suggestions = "\n\nDid you mean this?\n"
	switch unknown, meant, hasSuggestions := strings.Cut(err.Error(), suggestions); {
	case errors.Is(err, errReported):
	case errors.Is(err, errDeclined):
		a.exitWith(exitError)
		a.add(runError{Message: err.Error()})
		a.log.linef("Nothing was written.")
	case hasSuggestions && strings.HasPrefix(unknown, "unknown command"):
		a.fail("", fmt.Errorf("%s; did you mean %s?", unknown, strings.Join(strings.Fields(meant), " or ")))
	default:
		a.fail("", err)
	}
}

func (a *app) printResults(cmd *cobra.Command) {
	switch {
	case a.format == "json":
		a.printDocument(cmd)
	case a.format == "markdown" && slices.Contains(formatsOf(cmd), a.format):
		a.printComment(cmd.CommandPath())
	}
}

var formatFlag = regexp.MustCompile(` (?:-o[ =]?|--output[ =])(json|markdown) `)

func formatAskedFor(args []string) string {
	if match := formatFlag.FindStringSubmatch(" " + strings.Join(args, " ") + " "); match != nil {
		return match[1]
	}
	return ""
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "dnsctl",
		Short: "Take a Kubernetes cluster from a spec to DNS that is proven to resolve",
		Long: `dnsctl takes a Kubernetes cluster from a spec to DNS that is proven to resolve.
The spec is a kops manifest, a ClusterDNS document, or the file of OpenShift, Cluster API,
kubeadm or Talos.

Exit codes: 0 done; 1 could not do or check it; 2 changes (plan --detailed-exitcode);
3 DNS is not as it must be.`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	a.addVersionFlag(root)
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.log)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})

	flags := root.PersistentFlags()
	flags.StringVarP(&a.format, "output", "o", "text",
		"`format` of the results: text or json; plans, list and audit also have markdown, "+
			"render zone and terraform, and kubelet flags config")
	completeWith(root, "output", completeFormat)
	flags.DurationVar(&a.timeout, "timeout", 5*time.Minute, "bound on the whole run; the default grows with --wait and with the fleet")
	addLogFlags(flags)

	root.AddCommand(
		a.renderCommand(), a.validateCommand(), a.statusCommand(), a.precreateCommand(), a.planCommand(), a.applyCommand(),
		a.deleteCommand(), a.revertCommand(), a.listCommand(), a.auditCommand(), a.pruneCommand(),
		a.zonesCommand(), a.discoverCommand(), a.kubeletCommand(), a.versionCommand(),
	)
	return root
}

// extraFormat is the annotation that names a command's own value for -o.
const extraFormat = "extra-format"

// action wraps a command's work in what all commands share.
func (a *app) action(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if formats := formatsOf(cmd); !slices.Contains(formats, a.format) {
			return fmt.Errorf("-o %s: the formats are %s and json", a.format, strings.Join(formats[:len(formats)-1], ", "))
		}
		if a.timeout <= 0 {
			return errors.New("--timeout must be more than 0")
		}
		if !cmd.Flags().Changed("timeout") {
			a.timeout += max(a.wait, 0)
			// A teardown waits before it deletes the zone, and then as any other run does.
			if deletesZone, _ := cmd.Flags().GetBool("delete-zone"); deletesZone || cmd.Flags().Changed("plan") {
				a.timeout += max(a.wait, 0)
			}
		}
		ctx, cancel := a.withTimeout(cmd.Context(), cmd.Flags().Changed("timeout"))
		defer cancel()
		ctx, release := grace.Share(ctx)
		defer release()
		a.document = map[string]any{}
		err := work(a.withMFAPrompt(ctx), args)
		if cause := context.Cause(ctx); cause != nil && (err != nil || a.exitCode() != exitOK) && !errors.Is(err, cause) {
			if err != nil {
				a.fail("", err)
			}
			return cause
		}
		return err
	}
}
