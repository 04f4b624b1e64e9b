# records.yaml, with sets kept, changed, added and dropped, and a CNAME turned into an address.
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c1.example.com}
spec:
  owner: team a
  zone: {name: example.com}
  api: {target: [192.0.2.12], ttl: 30}
  records:
  - {name: etcd-0.c1.example.com, ttl: 300, target: [10.0.0.20]}
  - {name: console.apps.c1.example.com, target: [192.0.2.20]}
  - {name: note.example.com, type: TXT, values: [changed]}
  - {name: new.c1.example.com, type: TXT, values: [new]}
