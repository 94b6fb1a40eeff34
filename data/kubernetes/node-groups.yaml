# How the cluster of nodes.yaml may grow. The prices are examples.
node-groups:
  - name: cpu-pool
    members: cpu-east-[1-2]
    max: 6
    hourly-price: 0.35
  - name: gpu-pool
    members: gpu-east-1,gpu-west-1
    max: 4
    start-up: 5m
    hourly-price: 12
