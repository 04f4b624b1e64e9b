apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c1.example.org}
spec:
  zone: {name: example.org}
