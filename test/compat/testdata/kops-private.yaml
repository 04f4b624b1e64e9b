apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: k2.vpc.example.com}
spec:
  cloudProvider: aws
  dnsZone: vpc.example.com
  topology: {dns: {type: Private}}
  api: {dns: {}}
  subnets: [{name: a, zone: eu-west-1a}]
