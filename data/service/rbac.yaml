# All that `resource-query --serve` needs of a cluster as an extender, which binds nothing itself.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: resource-query
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: resource-query
rules:
- apiGroups: [""]
  resources: [nodes, namespaces]
  verbs: [list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
# `patch` sets the annotation that makes the scheduler try a refused pod again.
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: resource-query
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: resource-query
subjects:
- kind: ServiceAccount
  name: resource-query
  namespace: kube-system
