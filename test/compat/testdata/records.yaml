apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c1.example.com}
spec:
  owner: team a
  zone: {name: example.com}
  api:
    target: [192.0.2.10, 192.0.2.11, "2001:db8::10"]
    internalTarget: [10.0.0.10]
  records:
  - {name: etcd-0.c1.example.com, ttl: 300, target: [10.0.0.20]}
  - {name: _etcd._tcp.c1.example.com, type: SRV, values: ["5 100 2380 etcd-0.c1.example.com"]}
  - {name: console.apps.c1.example.com, target: ingress.example.net}
  # The inventory lists a name outside the cluster's in full.
  - {name: note.example.com, type: TXT, values: ['say "hello"']}
  placeholders: [oidc.c1.example.com]
