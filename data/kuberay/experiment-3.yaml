# A cluster of a head and 4 workers every minute, up to 30.
timeline:
  - {apply: five-pods.yaml, every: 1m, times: 30}
until: 1h
