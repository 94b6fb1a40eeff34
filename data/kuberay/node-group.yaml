# The cluster of KubeRay's memory benchmark. The price and the time to start are examples.
node-groups:
  - name: ray
    cores: 16
    memory: 16 GB
    min: 0
    max: 16
    nodes: 1
    start-up: 90s
    hourly-price: 0.4
