apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c2.example.com}
spec:
  api: {target: api-c2.elb.eu-west-1.amazonaws.com, aliasZoneID: ZNLB}
