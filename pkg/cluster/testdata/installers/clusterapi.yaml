apiVersion: v1
kind: List
metadata:
  resourceVersion: ""
items:
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata:
    name: shop
    namespace: team-a
  spec:
    clusterNetwork:
      serviceDomain: shop.local
      services:
        cidrBlocks:
        - 10.128.0.0/12
    controlPlaneEndpoint:
      host: api.shop.example.com
      port: 6443
    controlPlaneRef:
      apiGroup: controlplane.cluster.x-k8s.io
      kind: KubeadmControlPlane
      name: shop-control-plane
    infrastructureRef:
      apiGroup: infrastructure.cluster.x-k8s.io
      kind: AWSCluster
      name: shop
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSCluster
  metadata:
    name: shop
    namespace: team-a
  spec:
    region: eu-west-1
    sshKeyName: PLANTED-ssh
- apiVersion: controlplane.cluster.x-k8s.io/v1beta2
  kind: KubeadmControlPlane
  metadata:
    name: shop-control-plane
    namespace: team-a
  spec:
    kubeadmConfigSpec:
      clusterConfiguration:
        apiServer:
          certSANs:
          - '*.shop.example.net'
          - '{{ ds.meta_data.local_ipv4 }}'
      files:
      - path: /etc/kubernetes/cloud.conf
        content: PLANTED-file ${HOME}
      initConfiguration:
        nodeRegistration:
          name: '{{ ds.meta_data.local_hostname }}'
- apiVersion: v1
  kind: Secret
  metadata:
    name: shop-ca
  stringData:
    tls.key: PLANTED-key
