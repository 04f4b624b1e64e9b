package clusterdomain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
)

// Corefile is the source "corefile": the first forward zone of CoreDNS's kubernetes plugin, in any
// ConfigMap of the DNS namespace that has a Corefile key. It needs to list configmaps there.
func (c *Cluster) Corefile() Source {
	return Source{Name: "corefile", cluster: c, Find: func(ctx context.Context) (Answer, error) {
		maps, err := kubeclient.Core[corev1.ConfigMap](c.client, "configmaps", c.dnsNamespace).List(ctx, "")
		if err != nil {
			return Answer{}, asFault(err)
		}
		return fromCorefiles(c.dnsNamespace, maps)
	}}
}

func fromCorefiles(namespace string, maps []corev1.ConfigMap) (Answer, error) {
	// The usual name goes before a copy that someone kept.
	if i := slices.IndexFunc(maps, func(m corev1.ConfigMap) bool { return m.Name == "coredns" }); i > 0 {
		maps = slices.Concat(maps[i:i+1], maps[:i], maps[i+1:])
	}
	var answer Answer
	var silent, remarks []string
	var fault error
	for _, m := range maps {
		content, ok := m.Data["Corefile"]
		if !ok {
			continue
		}
		where := "ConfigMap " + namespace + "/" + m.Name
		switch domain, err := corefileDomain(content); {
		case err != nil:
			err = fmt.Errorf("the Corefile in %s: %w", where, err)
			fault, remarks = cmp.Or(fault, err), append(remarks, err.Error())
		case domain == "":
			silent = append(silent, where)
		case answer.Domain == "":
			answer = Answer{Domain: domain, Detail: where}
		case domain != answer.Domain:
			remarks = append(remarks, where+" says "+domain)
		}
	}
	switch {
	case answer.Domain != "" && len(remarks) > 0:
		answer.Warning = fmt.Sprintf("%s says %s, but %s", answer.Detail, answer.Domain, strings.Join(remarks, "; "))
	case answer.Domain != "":
	case fault != nil:
		return Answer{}, fault
	case len(silent) > 0:
		answer.Detail = "no kubernetes plugin names a forward zone in " + strings.Join(silent, ", ") + " (imported files are not read)"
	default:
		answer.Detail = "no ConfigMap in namespace " + namespace + " has a Corefile"
	}
	return answer, nil
}

func corefileDomain(content string) (string, error) {
	outline, err := corefile.Read(content)
	if err != nil {
		return "", err
	}
	return outline.ClusterDomain()
}
