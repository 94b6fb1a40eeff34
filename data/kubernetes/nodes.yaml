# Six nodes in two zones, as `kubectl get nodes -o yaml` prints them, less what plays no part.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: cpu-east-1
    labels:
      kubernetes.io/hostname: cpu-east-1
      topology.kubernetes.io/zone: east
      example.com/rack: r1
  status:
    allocatable: {cpu: 7900m, memory: 30Gi, pods: "110"}
- apiVersion: v1
  kind: Node
  metadata:
    name: cpu-east-2
    labels:
      kubernetes.io/hostname: cpu-east-2
      topology.kubernetes.io/zone: east
      example.com/rack: r1
  status:
    allocatable: {cpu: 7900m, memory: 30Gi, pods: "110"}
- apiVersion: v1
  kind: Node
  metadata:
    name: cpu-west-1
    labels:
      kubernetes.io/hostname: cpu-west-1
      topology.kubernetes.io/zone: west
      example.com/rack: r3
  status:
    allocatable: {cpu: 15900m, memory: 62Gi, pods: "110"}
- apiVersion: v1
  kind: Node
  metadata:
    name: cpu-west-2
    labels:
      kubernetes.io/hostname: cpu-west-2
      topology.kubernetes.io/zone: west
      example.com/rack: r3
  spec:
    unschedulable: true
  status:
    allocatable: {cpu: 15900m, memory: 62Gi, pods: "110"}
- apiVersion: v1
  kind: Node
  metadata:
    name: gpu-east-1
    labels:
      kubernetes.io/hostname: gpu-east-1
      topology.kubernetes.io/zone: east
      example.com/rack: r2
      example.com/gpu-model: a100
  spec:
    taints:
    - {key: nvidia.com/gpu, effect: NoSchedule}
  status:
    allocatable: {cpu: 31850m, memory: 240Gi, nvidia.com/gpu: "4", pods: "110"}
- apiVersion: v1
  kind: Node
  metadata:
    name: gpu-west-1
    labels:
      kubernetes.io/hostname: gpu-west-1
      topology.kubernetes.io/zone: west
      example.com/rack: r4
      example.com/gpu-model: l4
  spec:
    taints:
    - {key: nvidia.com/gpu, effect: NoSchedule}
  status:
    allocatable: {cpu: 31850m, memory: 240Gi, nvidia.com/gpu: "4", pods: "110"}
