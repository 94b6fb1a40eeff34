# The machine that there is, and a copy of its last node.
machine: {add-nodes: 1}
queues:
  - {name: batch, policy: easy}
