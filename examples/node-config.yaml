# An OpenShift 3 node configuration: dnsctl kubelet flags --node-config examples/node-config.yaml
apiVersion: v1
kind: NodeConfig
nodeName: node-1.example.com
nodeIP: 192.0.2.21
dnsIP: 172.30.0.10
dnsDomain: cluster.local
masterKubeConfig: /etc/origin/node/node.kubeconfig
volumeDirectory: /var/lib/origin/volumes
servingInfo:
  bindAddress: 0.0.0.0:10250
  clientCA: /etc/origin/node/client-ca.crt
  certFile: /etc/origin/node/server.crt
  keyFile: /etc/origin/node/server.key
  cipherSuites:
  - TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256
  - TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
authConfig:
  authenticationCacheTTL: 5m
  authorizationCacheTTL: 2m
podManifestConfig:
  path: /etc/origin/node/pods
  fileCheckIntervalSeconds: 20
dockerConfig:
  dockerShimSocket: unix:///var/run/crio/crio.sock
  dockerShimRootDirectory: /var/lib/dockershim
imageConfig:
  format: registry.example.com/openshift/origin-${component}:${version}
  latest: false
networkConfig:
  networkPluginName: redhat/openshift-ovs-subnet
kubeletArguments:
  max-pods: ["110"]
  node-labels:
  - region=primary
  - zone=east
