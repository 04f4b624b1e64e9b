// Package kubelet computes and checks a kubelet's settings, above all the two on which DNS inside
// the cluster depends: --cluster-dns and --cluster-domain. It makes no request and opens no file.
package kubelet

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Args holds the values of each flag in the order given. The names have no leading dashes.
type Args map[string][]string

// Parse reads a command line as the kubelet does: a value may be the next word, a boolean may stand
// bare, and an underscore in a name is a dash. The first word may be the kubelet's own path.
func Parse(words []string) (Args, error) {
	if len(words) > 0 && path.Base(words[0]) == "kubelet" && !strings.HasPrefix(words[0], "-") {
		words = words[1:]
	}
	args := Args{}
	for previous := ""; len(words) > 0; {
		word := words[0]
		name, value, joined, err := splitFlag(word, previous)
		if err != nil {
			return nil, err
		}
		words = words[1:]
		known := lookup(name)
		switch {
		case joined:
		case known.kind == boolean, known.kind == unknown && (len(words) == 0 || strings.HasPrefix(words[0], "-")):
			value = "true"
		case len(words) == 0:
			return nil, fmt.Errorf("%s needs a value", word)
		default:
			value, words = words[0], words[1:]
		}
		args[name], previous = append(args[name], value), word
	}
	return args, nil
}

func splitFlag(word, previous string) (name, value string, joined bool, err error) {
	if level, ok := strings.CutPrefix(word, "-v"); ok && (level == "" || strings.ContainsAny(level[:1], "=0123456789")) {
		return "v", strings.TrimPrefix(level, "="), level != "", nil
	}
	text, dashed := strings.CutPrefix(word, "--")
	if !dashed {
		if _, err := strconv.ParseBool(word); err == nil && previous != "" && lookup(normalise(previous)).kind == boolean {
			return "", "", false, fmt.Errorf("the kubelet refuses %s %s; write %[1]s=%[2]s", previous, word)
		}
		return "", "", false, fmt.Errorf("%.100q is not a flag; the kubelet takes only --name=value and --name value", word)
	}
	name, value, joined = strings.Cut(text, "=")
	name = strings.ReplaceAll(name, "_", "-")
	if !isFlagName(name) {
		return "", "", false, fmt.Errorf("%.100q is not a flag; give each flag as a word of its own, as --name=value", word)
	}
	return name, value, joined, nil
}

func normalise(name string) string {
	return strings.ReplaceAll(strings.TrimPrefix(name, "--"), "_", "-")
}

func isFlagName(name string) bool {
	return name != "" && name[0] != '-' && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-.") == ""
}

// Strings returns a --name=value for each value, sorted by name.
func (a Args) Strings() []string {
	var words []string
	for _, name := range a.names() {
		for _, value := range a[name] {
			words = append(words, "--"+name+"="+value)
		}
	}
	return words
}

func (a Args) names() []string { return slices.Sorted(maps.Keys(a)) }

func (a Args) has(name string) bool { return len(a[name]) > 0 }

// last returns the value that counts for a flag that takes one, or "".
func (a Args) last(name string) string {
	if !a.has(name) {
		return ""
	}
	return a[name][len(a[name])-1]
}
