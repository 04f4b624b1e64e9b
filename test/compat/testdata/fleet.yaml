apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: blue.dev.example.com}
spec:
  zone: {name: dev.example.com, nameServers: {ns1.example.net: [192.0.2.53]}}
  api: {target: [192.0.2.1]}
---
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: green.dev.example.com}
spec:
  zone: {name: dev.example.com, nameServers: {ns1.example.net: [192.0.2.53]}}
  api: {target: ["2001:db8::2"]}
---
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: red.dev.example.com}
spec:
  zone: {name: dev.example.com, nameServers: {ns1.example.net: [192.0.2.53]}}
