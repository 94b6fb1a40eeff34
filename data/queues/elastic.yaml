# A cluster that can work with 5 workers and use up to 15, for a day.
version: 9999
resources:
  - type: slot
    count: {min: 5, max: 15, operator: "+", operand: 1}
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
    duration: 86400
