package kubelet

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Input is all that Flags draws on, in order of precedence. Each part may be empty.
type Input struct {
	Args Args
	Node *NodeConfig
	DNS  DNS
	// Legacy, if not nil, adds the flags of a node config that kubelet 1.34 no longer has.
	Legacy *Legacy
}

// setting is a flag's values from one origin. Its fault counts only if nothing overrides it.
type setting struct {
	name   string
	values []string
	origin string
	err    error
}

// given returns a setting that has no values if value is empty.
func given(name, origin, value string) setting {
	if value == "" {
		return setting{name: name, origin: origin}
	}
	return setting{name: name, values: []string{value}, origin: origin}
}

func (s setting) flags() string { return strings.Join(Args{s.name: s.values}.Strings(), " ") }

// choice holds the first setting that was offered for each flag.
type choice map[string]setting

func (c choice) offer(settings ...setting) {
	for _, s := range settings {
		if _, taken := c[s.name]; !taken && (len(s.values) > 0 || s.err != nil) {
			c[s.name] = s
		}
	}
}

func (c choice) args() Args {
	args := Args{}
	for name, s := range c {
		args[name] = slices.Clone(s.values)
	}
	return args
}

func (c choice) validate() error {
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(c)) {
		s := c[name]
		if s.err == nil {
			s.err = validate(name, s.values)
		}
		if s.err != nil {
			faults = append(faults, fmt.Errorf("--%s, from %s: %w", name, s.origin, s.err))
		}
	}
	return errors.Join(faults...)
}

// Flags merges its input. Each flag takes all its values from the first part that has any, so a
// value that the user gave is never replaced. The error joins every fault, each with its origin.
func Flags(in Input) (args Args, warnings []string, err error) {
	chosen := choice{}
	for name, values := range in.Args {
		chosen.offer(setting{name: name, values: values, origin: "the arguments"})
	}
	if in.Node != nil {
		warnings = slices.Concat(in.Node.warnings, overridden(in.Args, in.Node.arguments))
		chosen.offer(in.Node.arguments...)
		chosen.offer(in.Node.settings(chosen.args())...)
		if in.Legacy != nil {
			chosen.offer(in.Node.legacySettings(*in.Legacy)...)
		}
		warnings = append(warnings, in.Node.relativePaths(chosen)...)
	}
	chosen.offer(in.DNS.settings()...)
	if err := chosen.validate(); err != nil {
		return nil, nil, err
	}
	args = chosen.args()
	for _, name := range args.names() {
		if in.Legacy == nil && lookup(name).isForeign {
			warnings = append(warnings, fmt.Sprintf("--%s, from %s, is not a flag of kubelet 1.34", name, chosen[name].origin))
		}
	}
	return args, append(warnings, in.DNS.disagreements(chosen)...), nil
}

// overridden names the lists that the arguments replace, where a user may expect them to add up.
func overridden(args Args, arguments []setting) []string {
	var warnings []string
	for _, s := range arguments {
		if args.has(s.name) && lookup(s.name).kind.addsUp() && !slices.Equal(args[s.name], s.values) {
			warnings = append(warnings, fmt.Sprintf("the arguments' --%s takes the place of %s, from %s", s.name, s.flags(), s.origin))
		}
	}
	return warnings
}
