# Four tasks a node, each held to 4 cpus: 40 at once.
machine: {nodes: 10, cores: 16, memory: 64 GiB}
queues:
  - name: workers
    pool: {concurrency: 4, cpu-limit: 4, dispatch: random}
