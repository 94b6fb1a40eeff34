# Two tasks a node, each held to 8 cpus: 20 at once.
machine: {nodes: 10, cores: 16, memory: 64 GiB}
queues:
  - name: workers
    pool: {concurrency: 2, cpu-limit: 8, dispatch: random}
