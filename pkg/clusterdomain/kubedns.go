package clusterdomain

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
)

// kubeDNS is the name of kube-dns's Deployment, and of the Service that CoreDNS inherited from it.
const kubeDNS = "kube-dns"

// KubeDNS is the source "kube-dns": the --domain or --cluster-domain argument on the kube-dns
// Deployment. It needs to get that Deployment.
func (c *Cluster) KubeDNS() Source {
	return Source{Name: kubeDNS, cluster: c, Find: func(ctx context.Context) (Answer, error) {
		where := "Deployment " + c.dnsNamespace + "/" + kubeDNS
		deployment, err := kubeclient.Apps[appsv1.Deployment](c.client, "deployments", c.dnsNamespace).Get(ctx, kubeDNS)
		if apierrors.IsNotFound(err) {
			return Answer{Detail: "there is no " + where}, nil
		}
		if err != nil {
			return Answer{}, err
		}
		for _, container := range deployment.Spec.Template.Spec.Containers {
			// dnsmasq runs beside kube-dns, and has a --domain of another meaning.
			if container.Name == "dnsmasq" {
				continue
			}
			if domain := argument(container, "--domain", "--cluster-domain"); domain != "" {
				return Answer{Domain: domain, Detail: "container " + container.Name + " of " + where}, nil
			}
		}
		return Answer{Detail: where + " has no --domain or --cluster-domain argument"}, nil
	}}
}

// argument returns the last value given for any of these flags, with $(NAME) filled in from the container's env.
func argument(container corev1.Container, flags ...string) string {
	// Splitting again finds the arguments inside sh -c.
	words := strings.Fields(strings.Join(slices.Concat(container.Command, container.Args), " "))
	last := ""
	for i, word := range words {
		name, value, joined := strings.Cut(word, "=")
		if !slices.Contains(flags, name) {
			continue
		}
		if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		last = strings.Trim(value, `"'`)
	}
	var variables []string
	for _, variable := range slices.Backward(container.Env) {
		if variable.ValueFrom == nil {
			variables = append(variables, "$("+variable.Name+")", variable.Value)
		}
	}
	return strings.NewReplacer(variables...).Replace(last)
}
