package kubelet

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

// Legacy is what the flags of older kubelets need besides a node config.
type Legacy struct {
	// ImageVersion stands for ${version} in imageConfig.format, unless imageConfig.latest is true.
	ImageVersion  string
	Containerized bool
}

// copied pairs flags with the fields whose values they take as they are.
func (n *NodeConfig) copied(flagsAndFields ...string) []setting {
	var settings []setting
	for pair := range slices.Chunk(flagsAndFields, 2) {
		settings = append(settings, n.value(pair[0], pair[1]))
	}
	return settings
}

// fixed makes settings of texts such as "max-pods=250".
func fixed(flags ...string) []setting {
	var settings []setting
	for _, flag := range flags {
		name, values, _ := strings.Cut(flag, "=")
		settings = append(settings, setting{name: name, values: strings.Split(values, ","), origin: "the defaults for a node config"})
	}
	return settings
}

// text returns a setting's one value, or "".
func (s setting) text() string { return cmp.Or(s.values...) }

// convert rewrites a setting's one value, if it has one. An empty result gives no flag.
func (s setting) convert(rewrite func(string) (string, error)) setting {
	if s.err != nil || len(s.values) == 0 {
		return s
	}
	value, err := rewrite(s.values[0])
	s = given(s.name, s.origin, value)
	s.err = err
	return s
}

func (n *NodeConfig) paths() []setting {
	return n.copied(
		"kubeconfig", "masterKubeConfig",
		"root-dir", "volumeDirectory",
		"pod-manifest-path", "podManifestConfig.path",
		"client-ca-file", "servingInfo.clientCA",
		"tls-cert-file", "servingInfo.certFile",
		"tls-private-key-file", "servingInfo.keyFile",
	)
}

// settings lists the flags that today's kubelet has. Of two for one flag, the first counts. user
// holds the flags that the user set.
func (n *NodeConfig) settings(user Args) []setting {
	return slices.Concat(
		implied(user), n.bindAddress(), n.dns(user), n.paths(),
		n.copied(
			"node-ip", "nodeIP",
			"hostname-override", "nodeName",
			"tls-min-version", "servingInfo.minTLSVersion",
			"authentication-token-webhook-cache-ttl", "authConfig.authenticationCacheTTL",
			"authorization-webhook-cache-authorized-ttl", "authConfig.authorizationCacheTTL",
			"authorization-webhook-cache-unauthorized-ttl", "authConfig.authorizationCacheTTL",
			"container-runtime-endpoint", "dockerConfig.dockerShimSocket",
			"image-service-endpoint", "dockerConfig.dockerShimSocket",
		),
		[]setting{
			n.list("tls-cipher-suites", "servingInfo.cipherSuites").withoutEmpty(),
			n.value("file-check-frequency", "podManifestConfig.fileCheckIntervalSeconds").convert(seconds),
		},
		fixed("tls-min-version="+defaultTLSVersion, "tls-cipher-suites="+secureSuites(),
			"authentication-token-webhook=true", "authorization-mode=Webhook", "anonymous-auth=true", "register-node=true",
			"read-only-port=0", "healthz-port=0", "healthz-bind-address=", "http-check-frequency=0s", "max-pods=250",
			"cgroup-driver=systemd"),
	)
}

const defaultTLSVersion = "VersionTLS12"

func secureSuites() string { return strings.Join(suiteNames(tls.CipherSuites()), ",") }

func (s setting) withoutEmpty() setting {
	s.values = slices.DeleteFunc(s.values, func(value string) bool { return value == "" })
	return s
}

// implied lists what follows from the user's own flags. Their faults are reported later.
func implied(user Args) []setting {
	var settings []setting
	if on, _ := parseMap(user["feature-gates"], "=", parseBool); on["RotateKubeletServerCertificate"] {
		// A fixed certificate stops rotation.
		settings = fixed("tls-cert-file=", "tls-private-key-file=")
	}
	if on, err := parseBool(user.last("cgroups-per-qos")); err == nil && !on {
		// The kubelet refuses to enforce its default without those cgroups.
		settings = append(settings, fixed("enforce-node-allocatable=")...)
	}
	return settings
}

func (n *NodeConfig) bindAddress() []setting {
	bind := n.value("address", "servingInfo.bindAddress")
	value, err := bind.text(), bind.err
	var host, port string
	if value != "" {
		host, port, err = net.SplitHostPort(value)
		if err != nil || port == "" {
			err = expected("host:port, such as 0.0.0.0:10250", value)
		}
	}
	settings := []setting{given("address", bind.origin, host), given("port", bind.origin, port)}
	settings[0].err, settings[1].err = err, err
	return settings
}

func (n *NodeConfig) dns(user Args) []setting {
	address := n.value(clusterDNS, "dnsIP").convert(func(value string) (string, error) {
		if value != "0.0.0.0" {
			return value, nil
		}
		// OpenShift's way to name a DNS server on the node itself.
		nodeIP, _, _ := strings.Cut(cmp.Or(user.last("node-ip"), n.value("node-ip", "nodeIP").text()), ",")
		if nodeIP == "" {
			return "", errors.New("0.0.0.0 stands for the node's own address; " +
				"set nodeIP, or leave dnsIP empty to use the cluster's DNS Service")
		}
		return nodeIP, nil
	})
	return []setting{address, n.value(clusterDomain, "dnsDomain").convert(dnsname.Parse)}
}

func seconds(value string) (string, error) {
	n, err := strconv.ParseUint(value, 10, 32)
	if err != nil {
		return "", expected("a number of seconds", value)
	}
	if n == 0 {
		return "", nil
	}
	return fmt.Sprint(n, "s"), nil
}

// relativePaths warns of paths whose meaning changes on the way from the file to the flag.
func (n *NodeConfig) relativePaths(chosen choice) []string {
	var flags []string
	for _, s := range n.paths() {
		if len(s.values) > 0 && chosen[s.name].origin == s.origin && !path.IsAbs(s.values[0]) {
			flags = append(flags, s.flags())
		}
	}
	if len(flags) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the kubelet looks for a relative path in its working directory, not beside %s: %s",
		n.file, strings.Join(flags, " "))}
}

func (n *NodeConfig) legacySettings(legacy Legacy) []setting {
	settings := slices.Concat(
		fixed("require-kubeconfig=true", "allow-privileged=true", "cadvisor-port=0",
			"host-network-sources=api,file", "host-pid-sources=api,file", "host-ipc-sources=api,file",
			"containerized="+strconv.FormatBool(legacy.Containerized)),
		n.copied("experimental-dockershim-root-directory", "dockerConfig.dockerShimRootDirectory"),
		[]setting{
			n.value("network-plugin", "networkConfig.networkPluginName").convert(networkPlugin),
			n.value("pod-infra-container-image", "imageConfig.format").convert(func(format string) (string, error) {
				return n.podImage(format, legacy.ImageVersion)
			}),
		},
	)
	// OpenShift's proxy uses bit 0 and the kubelet bit 14, unless the user brought the proxy in line.
	switch bit := n.list("iptables-masquerade-bit", "proxyArguments.iptables-masquerade-bit"); {
	case bit.err != nil:
		return append(settings, bit)
	case slices.Equal(bit.values, []string{"14"}):
		return settings
	}
	return append(settings, fixed("iptables-masquerade-bit=0")...)
}

func networkPlugin(name string) (string, error) {
	if strings.HasPrefix(strings.ToLower(name), "redhat/openshift-ovs-") {
		return "cni", nil
	}
	return name, nil
}

func (n *NodeConfig) podImage(format, version string) (string, error) {
	latest, err := n.isSet("imageConfig.latest")
	if err != nil {
		return "", err
	}
	if latest {
		version = "latest"
	}
	if version == "" && strings.Contains(format, "${version}") {
		return "", errors.New("${version} has no value; give --image-version, or set imageConfig.latest")
	}
	image := strings.NewReplacer("${component}", "pod", "${version}", version).Replace(format)
	if strings.Contains(image, "${") {
		return "", expected("no variable but ${component} and ${version}", format)
	}
	return image, nil
}
