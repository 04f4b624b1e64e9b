version: v1alpha1
machine:
  type: controlplane
  token: PLANTED-machine
  ca:
    key: PLANTED-ca
  network:
    interfaces:
    - interface: eth0
      vlans:
      - vlanId: 100
        vip:
          ip: 192.0.2.50
cluster:
  secret: PLANTED-cluster
  controlPlane:
    endpoint: https://api.edge.example.com:6443
  clusterName: edge
  network:
    dnsDomain: cluster.local
    serviceSubnets:
    - 10.96.0.0/12
    - fd00:96::/112
  token: PLANTED-bootstrap
---
version: v1alpha1
machine:
  type: worker
  token: PLANTED-machine
cluster:
  controlPlane:
    endpoint: https://api.edge.example.com:6443
