# One cluster, which gains 5 workers every minute until it has 150 pods with its head.
timeline:
  - {apply: growing.yaml}
  - {resize: growing, by: 5, at: 1m, every: 1m, times: 29}
  - {resize: growing, to: 149, at: 30m}
until: 1h
