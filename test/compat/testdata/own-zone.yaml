apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c1.dev.example.com}
spec:
  zone:
    name: dev.example.com
    create: true
    nameServers: {ns1.dev.example.com: [192.0.2.53]}
  api: {target: [192.0.2.10]}
  records:
  - {name: "*.apps.c1.dev.example.com", target: [192.0.2.20]}
