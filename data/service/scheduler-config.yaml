# A kube-scheduler that asks resource-query about each pod with `schedulerName: resource-query`.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
# One copy runs at a time: two would not know of each other's plans.
leaderElection:
  leaderElect: false
# Otherwise a large cluster offers a sample of its nodes, and most plans must be made again.
percentageOfNodesToScore: 100
profiles:
- schedulerName: resource-query
extenders:
- urlPrefix: http://127.0.0.1:8470/extender
  filterVerb: filter
  # Without this, pods are evicted for a gang that cannot start.
  preemptVerb: preempt
  # Names alone. With false, every call carries every Node object.
  nodeCacheCapable: true
  # While the service is away, pods wait. With true, they would be placed one by one.
  ignorable: false
  httpTimeout: 10s
