apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: k3.example.com}
spec:
  cloudProvider: gce
  project: apps
  api: {loadBalancer: {type: Public, useForInternalApi: true}}
  subnets: [{name: a, region: europe-west1}]
