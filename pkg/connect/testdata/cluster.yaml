apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata:
  name: c1.dev.example.com
spec:
  zone:
    name: dev.example.com
    create: true
    nameServers:
      ns1.dev.example.com: [127.0.0.2]
  api:
    target: 192.0.2.10
    internalName: none
