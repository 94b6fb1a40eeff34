# The pod of pod.yaml for kube-medium-lod.graphml. Memory comes in pools of 128 GB there, and a pool
# is taken whole, so the pod asks for one.
version: 9999
resources:
  - type: node
    count: 1
    with:
      - type: socket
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
                count: 128
                unit: GB
tasks:
  - command: [train]
    slot: pod
    count: {per_slot: 1}
attributes:
  system:
    duration: 3600
