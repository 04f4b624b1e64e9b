# The parts of a kops manifest that bear on DNS. dnsctl takes a whole one, unchanged.
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  name: c1.dev.example.com
spec:
  cloudProvider: aws
  kubernetesVersion: 1.34.0
  dnsZone: dev.example.com
  api:
    loadBalancer:
      class: Network
      type: Public
  subnets:
  - name: eu-west-1a
    type: Public
    zone: eu-west-1a
