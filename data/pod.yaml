# A Kubernetes pod as a jobspec: 2 cores, 1 gpu and 64 GB, all on one socket.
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
                count: 64
                unit: GB
tasks:
  - command: [train]
    slot: pod
    count: {per_slot: 1}
attributes:
  system:
    duration: 3600
