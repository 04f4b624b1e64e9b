apiVersion: v1
data:
  Corefile: |
    .:53 {
        kubernetes cluster.local in-addr.arpa ip6.arpa
        forward . /etc/resolv.conf
        reload
    }
    # dnsctl:begin dev.example.com no-eol
    dev.example.com:53 {
        file /etc/dnsctl/dev.example.com/dev.example.com.zone {
            reload 2s
        }
        errors
    }
    # dnsctl:end dev.example.com
kind: ConfigMap
metadata:
  name: coredns
  namespace: kube-system
---
apiVersion: v1
data:
  dev.example.com.zone: "; Created by dnsctl.\n$ORIGIN dev.example.com.\n$TTL 3600\n@\tIN\tSOA\tns1.dev.example.com.
    hostmaster 1798201914 7200 1800 1209600 60\n@\tIN\tNS\tns1.dev.example.com.\nns1.dev.example.com.\tIN\tA\t10.96.0.10\n;
    dnsctl:begin records\n; dnsctl rewrites this block. Put your own records above
    it.\n_dnsctl.c1.dev.example.com.\t60\tIN\tTXT\t\"sets=*.apps:A:dsemfnq6,api:A:izffrk3g,api.internal:A:usgpsux3\"\n_dnsctl.c1.dev.example.com.\t60\tIN\tTXT\t\"v=dnsctl1
    owner= created=2026-12-25T12:31:53Z serial=1 count=3\"\napi.c1.dev.example.com.\t60\tIN\tA\t192.0.2.10\n*.apps.c1.dev.example.com.\t60\tIN\tA\t192.0.2.20\napi.internal.c1.dev.example.com.\t60\tIN\tA\t192.0.2.10\n;
    dnsctl:end records\n"
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/managed-by: dnsctl
  name: dnsctl-dev-example-com-c8d3dd10
  namespace: kube-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: coredns
  namespace: kube-system
spec:
  selector:
    matchLabels:
      k8s-app: kube-dns
  template:
    metadata:
      labels:
        k8s-app: kube-dns
    spec:
      containers:
      - args:
        - -conf
        - /etc/coredns/Corefile
        image: coredns
        name: coredns
        resources: {}
        volumeMounts:
        - mountPath: /etc/coredns
          name: config
        - mountPath: /etc/dnsctl/dev.example.com
          name: dnsctl-dev-example-com-c8d3dd10
          readOnly: true
      volumes:
      - configMap:
          defaultMode: 420
          name: coredns
        name: config
      - configMap:
          defaultMode: 420
          name: dnsctl-dev-example-com-c8d3dd10
          optional: true
        name: dnsctl-dev-example-com-c8d3dd10
