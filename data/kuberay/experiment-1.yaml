# A cluster of only a head every 20 seconds, up to 150.
timeline:
  - {apply: head-only.yaml, every: 20s, times: 150}
until: 1h
