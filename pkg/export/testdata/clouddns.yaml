# What Cloud DNS can be asked for. test/tofu has the Google provider judge this.
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: g1.dev.example.com}
spec:
  cloudProvider: gce
  project: p1
  kubernetesVersion: 1.32.0
  api: {loadBalancer: {type: Internal}}
  subnets: [{name: a, region: europe-west1, type: Private}]
---
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: g2.new.example.com}
spec:
  cloudProvider: gce
  project: p1
  kubernetesVersion: 1.28.0
  api: {loadBalancer: {type: Public, useForInternalApi: true}}
  subnets: [{name: a, region: europe-west1, type: Public}]
---
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: g2.new.example.com}
spec:
  zone: {name: new.example.com, create: true, private: true}
---
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c1.dev.example.com}
spec:
  provider: clouddns://p1
  zone: {name: dev.example.com}
  api: {target: [192.0.2.10], reverse: true}
  records:
  - {name: "*.apps.c1.dev.example.com", target: ingress.example.net}
  - {name: c1.dev.example.com, type: TXT, values: ['${a} "quoted" grüß', ""]}
---
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c2.dev.example.com}
spec:
  provider: clouddns://p1
  zone: {id: dev}
  api: {target: {loadBalancer: {tags: {role: api}, region: eu-west-1}}, internalName: none}
