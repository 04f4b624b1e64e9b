apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c1.example.com}
spec:
  zone: {name: example.com}
  placeholders: [oidc.c1.example.com]
