# The cap of 12 again, but a task goes to the least loaded node that has the memory for it.
machine: {nodes: 10, cores: 16, memory: 64 GiB}
queues:
  - name: workers
    pool: {concurrency: 12, cpu-cap: 12, memory-cap: 64 GiB, dispatch: least-loaded}
