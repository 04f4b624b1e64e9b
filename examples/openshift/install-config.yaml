# A compact OpenShift cluster on bare metal, for the agent-based installer.
apiVersion: v1
baseDomain: example.com
metadata:
  name: ocp
controlPlane:
  name: master
  replicas: 3
compute:
- name: worker
  replicas: 0
networking:
  machineNetwork:
  - cidr: 192.0.2.0/24
  serviceNetwork:
  - 172.30.0.0/16
platform:
  baremetal:
    apiVIPs:
    - 192.0.2.5
    ingressVIPs:
    - 192.0.2.6
pullSecret: '{"auths": {}}'
