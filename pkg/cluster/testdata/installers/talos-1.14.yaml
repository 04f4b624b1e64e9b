version: v1alpha1
machine:
  type: controlplane
  token: PLANTED-machine
cluster:
  token: PLANTED-bootstrap
---
apiVersion: v1alpha1
kind: Layer2VIPConfig
name: 192.0.2.60
link: eth0
---
apiVersion: v1alpha1
kind: KubeClusterConfig
clusterName: home
endpoint: https://home.example.com:6443/
---
apiVersion: v1alpha1
kind: KubeAPIServerConfig
certExtraSANs:
- k8s.example.com
---
apiVersion: v1alpha1
kind: KubeNetworkConfig
dnsDomain: home.local
serviceSubnets:
- 10.112.0.0/12
