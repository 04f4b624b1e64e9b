package cluster

import (
	"cmp"

	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
)

const (
	kubeadmCluster = "ClusterConfiguration"
	kubeadmKubelet = "KubeletConfiguration"
)

func describeKubeadm(files []bundle) []*description {
	var clusters []*description
	for _, file := range files {
		if !file.one(kubeadmCluster).Present() {
			continue
		}
		d := newDescription(Kubeadm, file.one(kubeadmCluster))
		d.spec.Installer.Name = cmp.Or(shortName(d.document.Get("clusterName")), "kubernetes")
		d.settleEndpoint(yamldoc.Optional(d.document.Get("controlPlaneEndpoint"), asEndpoint, apiEndpoint{}))
		d.addCertificateNames(d.document.Get("apiServer.certSANs").OneOrMore()...)

		// kubeadm fills in the kubelet's settings only where its own document leaves them out.
		kubelet, networking := d.reading(file.one(kubeadmKubelet)), readKubeadmNetworking(d.document)
		d.spec.Kubelet = Kubelet{
			ClusterDomain: yamldoc.Optional(kubelet.Get("clusterDomain"), asName, cmp.Or(networking.ClusterDomain, defaultClusterDomain)),
			ClusterDNS:    joined(givenValues(kubelet.Get("clusterDNS"), asAddress)),
			ServiceCIDR:   cmp.Or(networking.ServiceCIDR, defaultServiceRange),
		}
		clusters = append(clusters, d)
	}
	return clusters
}

// readKubeadmNetworking returns what a ClusterConfiguration gives, without defaults.
func readKubeadmNetworking(configuration yamldoc.Field) Kubelet {
	return Kubelet{
		ClusterDomain: yamldoc.Optional(configuration.Get("networking.dnsDomain"), asName, ""),
		ServiceCIDR:   yamldoc.Optional(configuration.Get("networking.serviceSubnet"), asRanges, ""),
	}
}
