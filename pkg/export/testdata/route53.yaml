# What Route 53 can be asked for. test/tofu applies this to moto.
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: nlb.dev.example.com}
spec:
  cloudProvider: aws
  kubernetesVersion: 1.32.0
  api: {loadBalancer: {class: Network, type: Public, useForInternalApi: true}}
  subnets: [{name: a, zone: eu-west-1a, type: Public}]
---
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: classic.dev.example.com}
spec:
  cloudProvider: aws
  kubernetesVersion: 1.32.0
  dnsZone: dev.example.com
  api: {loadBalancer: {class: Classic, type: Internal}}
  topology: {dns: {type: Private}}
  networkID: vpc-0inside
  subnets: [{name: a, zone: eu-west-1a, type: Private}]
---
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c1.dev.example.com}
spec:
  provider: route53
  zone: {id: Z0DEV}
  api: {target: [192.0.2.10, "2001:db8::10"], reverse: true}
  records:
  - {name: "*.apps.c1.dev.example.com", target: {loadBalancer: {tags: {role: "ingress ${x}"}, region: eu-west-1}}}
  - {name: alias.c1.dev.example.com, target: a-b.c1.dev.example.com, aliasZoneID: Z0DEV}
  - {name: a-b.c1.dev.example.com, target: 192.0.2.11}
  - {name: a.b.c1.dev.example.com, target: 192.0.2.12, ttl: 0}
  - {name: 1st.c1.dev.example.com, target: ingress.example.net}
  - {name: _etcd._tcp.c1.dev.example.com, type: SRV, values: ["0 10 2380 a-b.c1.dev.example.com"]}
  - {name: c1.dev.example.com, type: CAA, values: ['0 issue "ca.example; x=${y}"']}
  - name: c1.dev.example.com
    type: TXT
    values:
    - '${a} %{b} $${c} "quoted" back\slash ; grüß'
    - "two\nlines"
    - "0123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789\
      0123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789\
      012345678901234567890123456789012345678901234567890123${past the first piece}"
  - {name: empty.c1.dev.example.com, type: TXT, values: [""]}
  - {name: shared.dev.example.com, target: 192.0.2.99}
---
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c2.dev.example.com}
spec:
  provider: route53://?role=arn:aws:iam::222222222222:role/dns&region=eu-west-1
  zone: {name: dev.example.com}
  api: {target: lb.example.net, aliasZoneID: Z0LB, internalName: none, ipFamilies: [IPv4]}
---
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c3.dev.example.com}
spec:
  provider: route53
  api: {publicName: none, internalName: none}
  records:
  - {name: shared.dev.example.com, target: 192.0.2.99}
---
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c4.new.example.com}
spec:
  provider: route53
  zone: {name: new.example.com, create: true}
  api: {target: 192.0.2.40, internalName: none}
---
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c4.new.example.com}
spec:
  provider: route53
  zone: {name: new.example.com, create: true, private: true, networks: [eu-west-1/vpc-0inside]}
  api: {target: 10.0.0.40, internalName: none}
---
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c5.new.example.com}
spec:
  provider: route53
  api: {target: 192.0.2.50, internalName: none}
---
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: own.example.org}
spec:
  cloudProvider: aws
  kubernetesVersion: 1.32.0
  api: {dns: {}}
  subnets: [{name: a, zone: eu-west-1a, type: Private}]
---
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: own.example.org}
spec:
  zone: {name: own.example.org, create: true, private: true}
  api: {target: 10.0.0.60}
