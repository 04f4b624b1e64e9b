# A cluster on your own machines, in the etcd that CoreDNS's etcd plugin reads.
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata:
  name: c1.dev.example.com
spec:
  provider: coredns+etcd://127.0.0.1:2379/skydns
  zone:
    name: dev.example.com
  api:
    target: [192.0.2.10, "2001:db8::10"]
    internalTarget: [10.0.0.10]
  records:
  - name: etcd-0.c1.dev.example.com
    target: [10.0.0.20]
  - name: _etcd-server-ssl._tcp.c1.dev.example.com
    type: SRV
    ttl: 60
    values: ["0 10 2380 etcd-0.c1.dev.example.com."]
  - name: console.apps.c1.dev.example.com
    target: ingress.example.net
