# All that coredns+k8s needs. docs/coredns-k8s.md says which of it you can leave out.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: dnsctl
  namespace: kube-system
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, create, patch, delete]
- apiGroups: [apps]
  resources: [deployments, statefulsets, daemonsets]
  verbs: [list]
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [coredns]
  verbs: [get, patch]
