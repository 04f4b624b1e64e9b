# The public name in a public zone, and the internal name in a private zone of the same name.
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata:
  name: c1.dev.example.com
spec:
  provider: route53
  zone: {name: dev.example.com}
  api:
    target: [192.0.2.10]
    internalName: none
---
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata:
  name: c1.dev.example.com
spec:
  provider: route53
  zone: {name: dev.example.com, private: true, create: true, networks: [eu-west-1/vpc-0abc]}
  api:
    # On the VPC the private zone hides the public one, so it needs the public name too.
    target: [10.0.0.10]
