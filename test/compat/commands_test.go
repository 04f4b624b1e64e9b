//go:build compat

package compat

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/test/harness"
)

// flagHelp is what --help says of a flag. All but the name may be empty.
type flagHelp struct {
	name, shorthand string
	// bareValue is what a flag whose value is optional means without one.
	bareValue    string
	defaultValue string
	// line is all of it, and empty for a hidden flag.
	line string
}

// hiddenFlags are the released flags that no help lists, by command.
var hiddenFlags = map[string][]flagHelp{
	"dnsctl":           {{name: "vmodule"}},
	"dnsctl precreate": {{name: "yes", shorthand: "y"}},
}

// valueType is a kind of flag, with a value that flags of that kind accept.
type valueType struct{ name, sample string }

var noType valueType

// valueTypes tells a flag's type, which the help does not: it says "port" or "URL" in its place.
// A flag has the first type whose sample it accepts.
var valueTypes = []valueType{
	{"string", `a,"b`},
	{"list with commas", "a,b"},
	{"boolean", "true"},
	{"duration", "5s"},
	{"integer", "70000"},
	{"16-bit integer", "53"},
	{"list of log levels", "file=1"},
}

var (
	commandList = regexp.MustCompile(`(?m)^(?:\w+ )*Commands:\n((?:  .*\n)+)`)
	flagLine    = regexp.MustCompile(`(?m)^  (?:-(\w), |    )--([\w-]+)(?: [^\[\n]*\[=(\S*)\])? .*?(?: \(default (.*)\))?$`)
)

func TestCommandsAndFlags(t *testing.T) {
	t.Parallel()
	forEachRelease(t, func(t *testing.T, release build) {
		released, current := newHelpReader(t, release), newHelpReader(t, today)
		commands := released.commandsFrom("dnsctl")
		if !slices.Contains(commands, "dnsctl kubelet flags") {
			t.Fatalf("the release's help was not understood: its commands are %q", commands)
		}
		for _, command := range commands {
			if !current.hasCommand(command) {
				t.Errorf("%s is gone", command)
				continue
			}
			currentFlags := current.flagsOf(command)
			for _, want := range slices.Concat(released.flagsOf(command), hiddenFlags[command]) {
				if change := flagChange(released, current, command, want, currentFlags); change != "" {
					t.Errorf("%s --%s %s", command, want.name, change)
				}
			}
		}
	})
}

// flagChange says how a released flag differs today, or returns "".
func flagChange(released, current helpReader, command string, want flagHelp, currentFlags []flagHelp) string {
	wantType := released.typeOf(command, want)
	if wantType == noType {
		return "accepts no sample of valueTypes in the release"
	}

	// A flag may leave the help, as long as it still works. Its default can then not be seen.
	got := want
	got.line = ""
	if listed := lists.Find(currentFlags, func(f flagHelp) bool { return f.name == want.name }); listed != nil {
		got = *listed
	}

	gotType := current.typeOf(command, got)
	switch {
	case gotType == noType:
		return "is gone"
	case gotType != wantType:
		return fmt.Sprintf("has the type %s, and had %s", gotType.name, wantType.name)
	case got.defaultValue != want.defaultValue:
		return fmt.Sprintf("has the default %q, and had %q", got.defaultValue, want.defaultValue)
	case got.bareValue != want.bareValue:
		return fmt.Sprintf("with no value means %q, and meant %q", got.bareValue, want.bareValue)
	case want.shorthand != "" && !current.hasShorthand(command, got, want.shorthand):
		return "has lost its shorthand -" + want.shorthand
	}
	return ""
}

// helpReader learns a binary's commands and flags. With --help, a command parses its flags and does nothing else.
type helpReader struct {
	cli harness.CLI
	// typeByLine saves trying a flag again on each command that shares it.
	typeByLine map[string]valueType
}

func newHelpReader(t *testing.T, b build) helpReader {
	return helpReader{b.cli(t, t.TempDir()), map[string]valueType{}}
}

func (h helpReader) help(command string, flags ...string) harness.Result {
	return h.cli.Run(slices.Concat(strings.Fields(command)[1:], flags, []string{"--help"})...)
}

// commandsFrom returns the command and all those below it.
func (h helpReader) commandsFrom(command string) []string {
	commands := []string{command}
	for _, list := range commandList.FindAllStringSubmatch(h.help(command).Stdout, -1) {
		for line := range strings.Lines(list[1]) {
			commands = append(commands, h.commandsFrom(command+" "+strings.Fields(line)[0])...)
		}
	}
	return commands
}

// hasCommand reads the usage line, since cobra answers an unknown subcommand with the help of the one above.
func (h helpReader) hasCommand(command string) bool {
	return regexp.MustCompile(`Usage:\n  ` + command + `\s`).MatchString(h.help(command).Stdout)
}

func (h helpReader) flagsOf(command string) []flagHelp {
	text := h.help(command).Stdout
	_, section, _ := strings.Cut(text, "\nFlags:\n")
	var flags []flagHelp
	for _, match := range flagLine.FindAllStringSubmatch(section, -1) {
		flags = append(flags, flagHelp{
			shorthand: match[1], name: match[2], bareValue: match[3], defaultValue: match[4],
			line: strings.Join(strings.Fields(match[0]), " "),
		})
	}
	if len(flags) == 0 {
		h.cli.T.Fatalf("no flag was found in\n%s", text)
	}
	return flags
}

func (h helpReader) typeOf(command string, flag flagHelp) valueType {
	if known, ok := h.typeByLine[flag.line]; ok && flag.line != "" {
		return known
	}
	for _, candidate := range valueTypes {
		if h.help(command, "--"+flag.name+"="+candidate.sample).Code == 0 {
			h.typeByLine[flag.line] = candidate
			return candidate
		}
	}
	return noType
}

func (h helpReader) hasShorthand(command string, flag flagHelp, shorthand string) bool {
	if flag.line != "" {
		return flag.shorthand == shorthand
	}
	return h.help(command, "-"+shorthand+"="+h.typeOf(command, flag).sample).Code == 0
}
