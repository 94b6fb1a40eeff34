# The pod of pod.yaml for kube-low-lod.graphml, where a node has no sockets.
version: 9999
resources:
  - type: node
    count: 1
    with:
      - type: slot
        count: 1
        label: pod
        with:
          - type: core
            count: 2
          - type: gpu
            count: 1
          - type: memory
            count: 64
            unit: GB
tasks:
  - command: [train]
    slot: pod
    count: {per_slot: 1}
attributes:
  system:
    duration: 3600
