# resource-query as the scheduler of the pods with `schedulerName: resource-query`, and the least
# that it needs of a cluster. Name your own image below; see docs/scheduler.md.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: resource-query-scheduler
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: resource-query-scheduler
rules:
- apiGroups: [""]
  resources: [nodes, namespaces]
  verbs: [list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
# `get` tells whether a binding has landed. `delete` evicts, and takes back a half-bound gang.
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch, get, delete]
- apiGroups: [""]
  resources: [pods/binding]
  verbs: [create]
- apiGroups: [""]
  resources: [pods/status]
  verbs: [patch]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: resource-query-scheduler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: resource-query-scheduler}
subjects:
- {kind: ServiceAccount, name: resource-query-scheduler, namespace: kube-system}
---
# It is made here, since a right to create Leases cannot be limited to one name.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: resource-query
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: resource-query-scheduler
  namespace: kube-system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [resource-query]
  verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: resource-query-scheduler
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: resource-query-scheduler}
subjects:
- {kind: ServiceAccount, name: resource-query-scheduler, namespace: kube-system}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: resource-query-scheduler
  namespace: kube-system
spec:
  replicas: 2
  selector:
    matchLabels: {app: resource-query-scheduler}
  template:
    metadata:
      labels: {app: resource-query-scheduler}
    spec:
      serviceAccountName: resource-query-scheduler
      priorityClassName: system-cluster-critical
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {app: resource-query-scheduler}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: resource-query
        image: example.com/resource-query:latest
        command: [resource-query, --serve, "8470", --read-only, --health, "0.0.0.0:8471",
                  --in-cluster, --schedule, resource-query, --match-policy, pack]
        ports:
        - {name: health, containerPort: 8471}
        # There is no readiness probe: only the leader is ready, which would stall a rollout.
        livenessProbe:
          httpGet: {path: /healthz, port: health}
        resources:
          requests: {cpu: 100m, memory: 256Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
