# A second kube-scheduler with resource-query beside it in one pod, so that they talk over loopback.
# It needs rbac.yaml, scheduler-config.yaml as a ConfigMap, and the two images: see docs/service.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: resource-query
  namespace: kube-system
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels: {app: resource-query}
  template:
    metadata:
      labels: {app: resource-query}
    spec:
      serviceAccountName: resource-query
      priorityClassName: system-cluster-critical
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: {type: RuntimeDefault}
      initContainers:
      - name: resource-query
        image: example.com/resource-query:latest
        # This makes it a sidecar: the scheduler starts once the startup probe has passed.
        restartPolicy: Always
        command: [resource-query, --serve, "8470", --health, "0.0.0.0:8471", --in-cluster,
                  --match-policy, pack]
        startupProbe:
          httpGet: {path: /readyz, port: 8471}
          periodSeconds: 2
          failureThreshold: 300
        livenessProbe:
          httpGet: {path: /healthz, port: 8471}
        resources:
          requests: {cpu: 100m, memory: 256Mi}
        securityContext: &confined
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
      containers:
      - name: kube-scheduler
        image: example.com/kube-scheduler:v1.34.3
        command: [kube-scheduler, --config=/etc/resource-query/scheduler-config.yaml]
        livenessProbe:
          httpGet: {path: /healthz, port: 10259, scheme: HTTPS}
        resources:
          requests: {cpu: 100m, memory: 256Mi}
        securityContext: *confined
        volumeMounts:
        - {name: config, mountPath: /etc/resource-query, readOnly: true}
      volumes:
      - name: config
        configMap: {name: resource-query}
---
# The rest is what any kube-scheduler needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: resource-query-as-kube-scheduler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kube-scheduler"}
subjects:
- {kind: ServiceAccount, name: resource-query, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: resource-query-as-volume-scheduler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:volume-scheduler"}
subjects:
- {kind: ServiceAccount, name: resource-query, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: resource-query-as-authentication-reader
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: extension-apiserver-authentication-reader
subjects:
- {kind: ServiceAccount, name: resource-query, namespace: kube-system}
