apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: k1.example.com}
spec:
  cloudProvider: aws
  kubernetesVersion: 1.34.0
  dnsZone: example.com
  api: {loadBalancer: {class: Network}}
  subnets: [{name: a, zone: eu-west-1a}]
