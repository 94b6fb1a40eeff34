# Twelve tasks a node, which share 12 of its cpus: 120 at once.
machine: {nodes: 10, cores: 16, memory: 64 GiB}
queues:
  - name: workers
    pool: {concurrency: 12, cpu-cap: 12, dispatch: random}
