apiVersion: v1beta1
kind: AgentConfig
metadata:
  name: ocp
rendezvousIP: 192.0.2.10
hosts:
- hostname: master-0
  role: master
  interfaces:
  - {name: eno1, macAddress: "00:00:5e:00:53:10"}
  networkConfig:
    interfaces:
    - name: eno1
      type: ethernet
      state: up
      ipv4:
        enabled: true
        dhcp: false
        address:
        - {ip: 192.0.2.10, prefix-length: 24}
- hostname: master-1
  role: master
  interfaces:
  - {name: eno1, macAddress: "00:00:5e:00:53:11"}
  networkConfig:
    interfaces:
    - name: eno1
      type: ethernet
      state: up
      ipv4:
        enabled: true
        dhcp: false
        address:
        - {ip: 192.0.2.11, prefix-length: 24}
- hostname: master-2
  role: master
  interfaces:
  - {name: eno1, macAddress: "00:00:5e:00:53:12"}
  networkConfig:
    interfaces:
    - name: eno1
      type: ethernet
      state: up
      ipv4:
        enabled: true
        dhcp: false
        address:
        - {ip: 192.0.2.12, prefix-length: 24}
