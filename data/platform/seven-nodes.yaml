# Three tasks on each of seven nodes, each held to 4 cpus: 21 at once.
machine: {nodes: 10, cores: 16, memory: 64 GiB}
queues:
  - name: workers
    pool: {nodes: 7, concurrency: 3, cpu-limit: 4, dispatch: random}
