apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
bootstrapTokens:
- token: PLANTED-token
certificateKey: PLANTED-key
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
clusterName: lab
controlPlaneEndpoint: k8s.lab.example.com:6443
apiServer:
  certSANs:
  - 192.0.2.40
  extraArgs:
  - name: oidc-client-id
    value: PLANTED-argument
networking:
  dnsDomain: lab.local
  serviceSubnet: 10.100.0.0/16,fd00:100::/112
