# What runs on nodes.yaml, as `kubectl get pods -A -o yaml` prints it, less what plays no part.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Pod
  metadata: {name: database, namespace: shop}
  spec:
    nodeName: cpu-east-1
    containers:
    - name: main
      resources:
        requests: {cpu: "6", memory: 24Gi}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata: {name: inference, namespace: shop}
  spec:
    nodeName: gpu-west-1
    containers:
    - name: main
      resources:
        limits: {cpu: "8", memory: 64Gi, nvidia.com/gpu: "3"}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata: {name: backup, namespace: shop}
  spec:
    nodeName: cpu-east-2
    containers:
    - name: main
      resources:
        requests: {cpu: "7", memory: 1Gi}
  status: {phase: Succeeded}
