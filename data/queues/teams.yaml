# Two teams share 15 cores. Each may use what the other leaves idle, until the other wants it.
queues:
  - name: research
    quota: {core: 10}
    cohort: lab
    borrow: true
    reclaim: any
    policy: easy
  - name: product
    quota: {core: 5}
    cohort: lab
    borrow: {core: 5}
    reclaim: any
    policy: easy
