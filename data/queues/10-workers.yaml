# 10 workers of one core, for an hour.
version: 9999
resources:
  - type: slot
    count: 10
    label: worker
    with:
      - type: core
        count: 1
tasks:
  - command: [work]
    slot: worker
    count: {per_slot: 1}
attributes:
  system:
    duration: 3600
