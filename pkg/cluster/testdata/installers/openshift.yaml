apiVersion: v1
baseDomain: example.com
metadata:
  name: ocp
networking:
  machineNetwork:
  - cidr: 192.0.2.0/24
  - cidr: 2001:db8::/64
  serviceNetwork:
  - 172.31.0.0/16
  - fd02::/112
platform:
  baremetal:
    apiVips:
    - 192.0.2.5
    - 2001:db8::5
    ingressVIPs:
    - 192.0.2.6
    bootstrapExternalStaticIP: 192.0.2.9
    hosts:
    - name: worker-0
      bmc:
        address: redfish://198.51.100.20/redfish/v1/Systems/1
        username: admin
        password: PLANTED-bmc
      networkConfig:
        interfaces:
        - name: eno1
          ipv4:
            enabled: true
            address:
            - ip: 192.0.2.20
              prefix-length: 24
pullSecret: '{"auths":{"registry.example.com":{"auth":"PLANTED-pull"}}}'
sshKey: |
  ssh-ed25519 PLANTED-ssh
---
apiVersion: v1beta1
metadata:
  name: ocp
rendezvousIP: 192.0.2.10
hosts:
- hostname: master-0
  networkConfig:
    interfaces:
    - name: eno1
      802.1x:
        private-key-password: PLANTED-nmstate
      ipv4:
        enabled: true
        dhcp: false
        address:
        - ip: 192.0.2.10
          prefix-length: 24
      ipv6:
        enabled: true
        address:
        - ip: 2001:db8::10
          prefix-length: 64
    - name: storage
      ipv4:
        address:
        - ip: 198.51.100.10
          prefix-length: 24
- hostname: master-1.ocp.example.com
  networkConfig:
    interfaces:
    - name: eno1
      ipv4:
        address:
        - ip: 192.0.2.11
          prefix-length: 24
- hostname: master-2
  networkConfig:
    interfaces:
    - name: eno1
      ipv4:
        enabled: true
        dhcp: true
