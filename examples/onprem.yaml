# A cluster on your own machines, in a zone file that CoreDNS serves.
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata:
  name: c1.k8s.example.com
spec:
  provider: coredns+file://zones
  zone:
    name: k8s.example.com
    create: true
    nameServers:
      ns1.k8s.example.com: [192.0.2.53]
  api:
    target: [192.0.2.10, "2001:db8::10"]
    internalTarget: [10.0.0.10]
  records:
  - name: "*.apps.c1.k8s.example.com"
    target: [192.0.2.20]
