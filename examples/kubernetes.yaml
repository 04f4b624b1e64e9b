# A cluster whose names the CoreDNS of the kubeconfig's cluster serves.
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata:
  name: c1.dev.example.com
spec:
  provider: coredns+k8s://kube-system/coredns?plugins=errors
  zone:
    name: dev.example.com
    private: true
    create: true
    nameServers:
      ns1.dev.example.com: [10.96.0.10]
  api:
    target: [192.0.2.10]
  records:
  - name: "*.apps.c1.dev.example.com"
    target: [192.0.2.20]
