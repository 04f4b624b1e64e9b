package cluster

import (
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
)

// The kinds of Installer, as spec.from spells them.
const (
	OpenShift  = "OpenShift"
	ClusterAPI = "ClusterAPI"
	Kubeadm    = "Kubeadm"
	Talos      = "Talos"
)

func installerKinds() []string { return []string{OpenShift, ClusterAPI, Kubeadm, Talos} }

// Installer is the tool, other than kops, whose documents describe a cluster.
type Installer struct {
	// Kind is OpenShift, ClusterAPI, Kubeadm or Talos, or "" if there is no such document.
	Kind string
	// Name is the short name that those documents give the cluster.
	Name string
	// WritesDNS marks an installer that writes the API's names itself, and fails if they are taken.
	WritesDNS bool
}

// otherDocuments are the documents of those installers. Whether they count is known only once all
// of the input is in, so nothing that is wrong with one is reported here.
type otherDocuments struct {
	installConfigs, agentConfigs []yamldoc.Field
	clusterAPI                   []yamldoc.Field
	kubeadm, talos               bundles
}

func (o *otherDocuments) add(document yamldoc.Field) (isKept bool) {
	document = quietly(document)
	caseless := document.Folding(strings.ToLower)
	version, kind := caseless.Header("apiVersion"), caseless.Header("kind")
	group, _, _ := strings.Cut(version, "/")
	switch {
	case isInstallConfig(caseless, version, kind):
		o.installConfigs = append(o.installConfigs, caseless)
	case isAgentConfig(caseless, version, kind):
		o.agentConfigs = append(o.agentConfigs, caseless)
	case strings.EqualFold(kind, "List") || isClusterAPIGroup(group) && strings.HasSuffix(kind, "List"):
		for _, item := range document.Get("items").List() {
			item.Path = ""
			isKept = o.add(item) || isKept
		}
		return isKept
	case isClusterAPIGroup(group):
		o.clusterAPI = append(o.clusterAPI, document)
	case group == "kubeadm.k8s.io" && strings.EqualFold(kind, kubeadmCluster):
		o.kubeadm.add(document, kubeadmCluster)
	case group == "kubelet.config.k8s.io" && strings.EqualFold(kind, kubeadmKubelet):
		o.kubeadm.add(document, kubeadmKubelet)
	case isTalosMachineConfig(document, kind):
		o.talos.add(document, talosMachineConfig)
	case isTalosDocument(version, kind):
		o.talos.add(document, kind)
	default:
		return false
	}
	return true
}

func (o *otherDocuments) describe() []*description {
	return slices.Concat(
		describeOpenShift(o.installConfigs, o.agentConfigs), describeClusterAPI(o.clusterAPI),
		describeKubeadm(o.kubeadm), describeTalos(o.talos))
}

// quietly returns the field with a report that nobody reads.
func quietly(f yamldoc.Field) yamldoc.Field { return f.ReportingTo(&yamldoc.Report{}) }

// bundle is the documents that stand together in one file, by kind.
type bundle struct {
	first  yamldoc.Field
	byKind map[string][]yamldoc.Field
}

// one returns the document of this kind, or an absent field.
func (b bundle) one(kind string) yamldoc.Field {
	if documents := b.byKind[kind]; len(documents) > 0 {
		return documents[0]
	}
	return b.first.Absent()
}

type bundles []bundle

// add starts a new bundle with each file. So it does where a kind comes again, since files may have
// been joined on their way to stdin.
func (bs *bundles) add(document yamldoc.Field, kind string) {
	last := len(*bs) - 1
	if last < 0 || (*bs)[last].first.File() != document.File() || kind != talosVIP && (*bs)[last].one(kind).Present() {
		*bs = append(*bs, bundle{first: document, byKind: map[string][]yamldoc.Field{}})
		last++
	}
	(*bs)[last].byKind[kind] = append((*bs)[last].byKind[kind], document)
}
