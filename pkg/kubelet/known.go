package kubelet

// kind is how the kubelet reads a flag's values.
type kind int

const (
	unknown kind = iota
	// Of these, the last value counts.
	text
	boolean
	integer
	duration
	taints
	// These add up when the flag is repeated.
	list
	pairs
	// labels are pairs whose values may be left out.
	labels
	thresholds
	gates
	headers
	reservations
	modules
)

func (k kind) addsUp() bool { return k >= list }

// known describes a flag. field is its place in a KubeletConfiguration, or "" if it has none.
type known struct {
	kind  kind
	field string
	// isForeign marks a flag that kubelet 1.34 lacks, though an older or a newer one may have it.
	isForeign bool
}

// lookup knows the flags of kubelet 1.34.
func lookup(name string) known {
	for _, flag := range configFlags {
		if flag.name == name {
			return known{kind: flag.kind, field: flag.field}
		}
	}
	switch name {
	case "enable-load-reader", "exit-on-lock-contention", "experimental-allocatable-ignore-eviction", "help",
		"log-cadvisor-usage", "storage-driver-secure", "version":
		return known{kind: boolean}
	case "node-labels":
		return known{kind: labels}
	case "global-housekeeping-interval", "housekeeping-interval", "minimum-container-ttl-duration", "storage-driver-buffer-duration":
		return known{kind: duration}
	case "application-metrics-count-limit", "maximum-dead-containers", "maximum-dead-containers-per-container":
		return known{kind: integer}
	case "boot-id-file", "bootstrap-kubeconfig", "cert-dir", "cloud-provider", "config", "config-dir", "container-hints",
		"containerd", "containerd-namespace", "event-storage-age-limit", "event-storage-event-limit",
		"experimental-mounter-path", "hostname-override", "image-credential-provider-bin-dir",
		"image-credential-provider-config", "kubeconfig", "lock-file", "machine-id-file", "node-ip",
		"pod-infra-container-image", "root-dir", "runtime-cgroups", "storage-driver-db", "storage-driver-host",
		"storage-driver-password", "storage-driver-table", "storage-driver-user":
		return known{kind: text}
	case "allow-privileged", "containerized", "require-kubeconfig":
		return known{kind: boolean, isForeign: true}
	}
	return known{isForeign: true}
}

// configFlags are the flags that a KubeletConfiguration can stand in for. It is never written to.
var configFlags = [...]struct {
	name  string
	kind  kind
	field string
}{
	{"address", text, "address"},
	{"allowed-unsafe-sysctls", list, "allowedUnsafeSysctls"},
	{"anonymous-auth", boolean, "authentication.anonymous.enabled"},
	{"authentication-token-webhook", boolean, "authentication.webhook.enabled"},
	{"authentication-token-webhook-cache-ttl", duration, "authentication.webhook.cacheTTL"},
	{"authorization-mode", text, "authorization.mode"},
	{"authorization-webhook-cache-authorized-ttl", duration, "authorization.webhook.cacheAuthorizedTTL"},
	{"authorization-webhook-cache-unauthorized-ttl", duration, "authorization.webhook.cacheUnauthorizedTTL"},
	{"cgroup-driver", text, "cgroupDriver"},
	{"cgroup-root", text, "cgroupRoot"},
	{"cgroups-per-qos", boolean, "cgroupsPerQOS"},
	{"client-ca-file", text, "authentication.x509.clientCAFile"},
	{"cluster-dns", list, "clusterDNS"},
	{"cluster-domain", text, "clusterDomain"},
	{"container-log-max-files", integer, "containerLogMaxFiles"},
	{"container-log-max-size", text, "containerLogMaxSize"},
	{"container-runtime-endpoint", text, "containerRuntimeEndpoint"},
	{"contention-profiling", boolean, "enableContentionProfiling"},
	{"cpu-cfs-quota", boolean, "cpuCFSQuota"},
	{"cpu-cfs-quota-period", duration, "cpuCFSQuotaPeriod"},
	{"cpu-manager-policy", text, "cpuManagerPolicy"},
	{"cpu-manager-policy-options", pairs, "cpuManagerPolicyOptions"},
	{"cpu-manager-reconcile-period", duration, "cpuManagerReconcilePeriod"},
	{"enable-controller-attach-detach", boolean, "enableControllerAttachDetach"},
	{"enable-debugging-handlers", boolean, "enableDebuggingHandlers"},
	{"enable-server", boolean, "enableServer"},
	{"enforce-node-allocatable", list, "enforceNodeAllocatable"},
	{"event-burst", integer, "eventBurst"},
	{"event-qps", integer, "eventRecordQPS"},
	{"eviction-hard", thresholds, "evictionHard"},
	{"eviction-max-pod-grace-period", integer, "evictionMaxPodGracePeriod"},
	{"eviction-minimum-reclaim", pairs, "evictionMinimumReclaim"},
	{"eviction-pressure-transition-period", duration, "evictionPressureTransitionPeriod"},
	{"eviction-soft", thresholds, "evictionSoft"},
	{"eviction-soft-grace-period", pairs, "evictionSoftGracePeriod"},
	{"fail-cgroupv1", boolean, "failCgroupV1"},
	{"fail-swap-on", boolean, "failSwapOn"},
	{"feature-gates", gates, "featureGates"},
	{"file-check-frequency", duration, "fileCheckFrequency"},
	{"hairpin-mode", text, "hairpinMode"},
	{"healthz-bind-address", text, "healthzBindAddress"},
	{"healthz-port", integer, "healthzPort"},
	{"http-check-frequency", duration, "httpCheckFrequency"},
	{"image-gc-high-threshold", integer, "imageGCHighThresholdPercent"},
	{"image-gc-low-threshold", integer, "imageGCLowThresholdPercent"},
	{"image-service-endpoint", text, "imageServiceEndpoint"},
	{"kernel-memcg-notification", boolean, "kernelMemcgNotification"},
	{"kube-api-burst", integer, "kubeAPIBurst"},
	{"kube-api-content-type", text, "contentType"},
	{"kube-api-qps", integer, "kubeAPIQPS"},
	{"kube-reserved", pairs, "kubeReserved"},
	{"kube-reserved-cgroup", text, "kubeReservedCgroup"},
	{"kubelet-cgroups", text, "kubeletCgroups"},
	{"local-storage-capacity-isolation", boolean, "localStorageCapacityIsolation"},
	{"log-flush-frequency", duration, "logging.flushFrequency"},
	{"log-json-info-buffer-size", text, "logging.options.json.infoBufferSize"},
	{"log-json-split-stream", boolean, "logging.options.json.splitStream"},
	{"log-text-info-buffer-size", text, "logging.options.text.infoBufferSize"},
	{"log-text-split-stream", boolean, "logging.options.text.splitStream"},
	{"logging-format", text, "logging.format"},
	{"make-iptables-util-chains", boolean, "makeIPTablesUtilChains"},
	{"manifest-url", text, "staticPodURL"},
	{"manifest-url-header", headers, "staticPodURLHeader"},
	{"max-open-files", integer, "maxOpenFiles"},
	{"max-pods", integer, "maxPods"},
	{"memory-manager-policy", text, "memoryManagerPolicy"},
	{"minimum-image-ttl-duration", duration, "imageMinimumGCAge"},
	{"node-status-max-images", integer, "nodeStatusMaxImages"},
	{"node-status-update-frequency", duration, "nodeStatusUpdateFrequency"},
	{"oom-score-adj", integer, "oomScoreAdj"},
	{"pod-cidr", text, "podCIDR"},
	{"pod-manifest-path", text, "staticPodPath"},
	{"pod-max-pids", integer, "podPidsLimit"},
	{"pods-per-core", integer, "podsPerCore"},
	{"port", integer, "port"},
	{"protect-kernel-defaults", boolean, "protectKernelDefaults"},
	{"provider-id", text, "providerID"},
	{"qos-reserved", pairs, "qosReserved"},
	{"read-only-port", integer, "readOnlyPort"},
	{"register-node", boolean, "registerNode"},
	{"register-with-taints", taints, "registerWithTaints"},
	{"registry-burst", integer, "registryBurst"},
	{"registry-qps", integer, "registryPullQPS"},
	{"reserved-cpus", text, "reservedSystemCPUs"},
	{"reserved-memory", reservations, "reservedMemory"},
	{"resolv-conf", text, "resolvConf"},
	{"rotate-certificates", boolean, "rotateCertificates"},
	{"rotate-server-certificates", boolean, "serverTLSBootstrap"},
	{"runonce", boolean, "runOnce"},
	{"runtime-request-timeout", duration, "runtimeRequestTimeout"},
	{"seccomp-default", boolean, "seccompDefault"},
	{"serialize-image-pulls", boolean, "serializeImagePulls"},
	{"streaming-connection-idle-timeout", duration, "streamingConnectionIdleTimeout"},
	{"sync-frequency", duration, "syncFrequency"},
	{"system-cgroups", text, "systemCgroups"},
	{"system-reserved", pairs, "systemReserved"},
	{"system-reserved-cgroup", text, "systemReservedCgroup"},
	{"tls-cert-file", text, "tlsCertFile"},
	{"tls-cipher-suites", list, "tlsCipherSuites"},
	{"tls-min-version", text, "tlsMinVersion"},
	{"tls-private-key-file", text, "tlsPrivateKeyFile"},
	{"topology-manager-policy", text, "topologyManagerPolicy"},
	{"topology-manager-policy-options", pairs, "topologyManagerPolicyOptions"},
	{"topology-manager-scope", text, "topologyManagerScope"},
	{"v", integer, "logging.verbosity"},
	{"vmodule", modules, "logging.vmodule"},
	{"volume-plugin-dir", text, "volumePluginDir"},
	{"volume-stats-agg-period", duration, "volumeStatsAggPeriod"},
}
