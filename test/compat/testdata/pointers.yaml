apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c1.example.com}
spec:
  owner: team a
  zone: {name: example.com}
  reverseProvider: coredns+file://reverse
  api: {target: 192.0.2.12, ttl: 30, reverse: true}
