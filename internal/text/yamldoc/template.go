package yamldoc

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

const unrendered = "a template's ${VARIABLE} or {{ }} is left here; render the file first"

// These match what envsubst and clusterctl fill in, and what Go's templates and Jinja do.
var (
	variable = regexp.MustCompile(`(\$\{[^{}\n]*\})`)
	action   = regexp.MustCompile(`(\{\{[^{}\n]*\}\}|\{%[^{}\n]*%\})`)
)

// Rendered returns the field such that reading it, or any below it, fails where a template was not
// filled in. Fields that are never read may hold anything.
func (f Field) Rendered() Field {
	f.refusesTemplates = true
	return f
}

// Matches reports whether the field is a single value in which the pattern occurs. It never fails.
func (f Field) Matches(pattern *regexp.Regexp) bool {
	return f.Present() && pattern.MatchString(f.node.Value)
}

func isTemplate(node *yaml.Node) bool {
	if node.Kind == yaml.MappingNode {
		// Without quotes, {{ x }} is a mapping whose key is a mapping.
		return node.Style&yaml.FlowStyle != 0 && len(node.Content) > 0 && node.Content[0].Kind == yaml.MappingNode
	}
	return strings.Contains(node.Value, "${") || strings.Contains(node.Value, "{{")
}
