apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: k4.k8s.local}
spec:
  cloudProvider: aws
