# Higher priority evicts lower. A victim sits out a minute, then two, and fails the third time.
priority-classes: {batch: 0, urgent: 100}
queues:
  - name: main
    preempt: own-queue
    retry: {limit: 2, backoff: 1m, factor: 2}
