apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c1.corp.example.com}
spec:
  zone: {name: corp.example.com, private: true, networks: [eu-west-1/vpc-1, eu-west-1/vpc-2]}
  api: {target: [10.0.0.10]}
