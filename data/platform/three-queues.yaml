# A queue for throughput, one for speed and one between. A task goes to the queue that it names, or
# else to the narrowest one for the cpus that it declares.
machine: {nodes: 10, cores: 16, memory: 64 GiB}
queues:
  - name: small
    max-cpu: 1
    pool: {nodes: 6, concurrency: 16, cpu-limit: 1, dispatch: random}
  - name: medium
    max-cpu: 4
    pool: {nodes: 2, concurrency: 4, cpu-limit: 4, dispatch: random}
  - name: large
    pool: {nodes: 2, concurrency: 2, cpu-limit: 8, dispatch: random}
