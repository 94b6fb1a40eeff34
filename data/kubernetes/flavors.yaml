# Two teams in one cohort. Each tries the east first, and takes back what it has lent.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: east}
spec:
  nodeLabels: {topology.kubernetes.io/zone: east}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: west}
spec:
  nodeLabels: {topology.kubernetes.io/zone: west}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: research}
spec:
  cohortName: company
  namespaceSelector: {}
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  - coveredResources: [cpu, memory]
    flavors:
    - name: east
      resources: [{name: cpu, nominalQuota: 2}, {name: memory, nominalQuota: 16Gi}]
    - name: west
      resources: [{name: cpu, nominalQuota: 6}, {name: memory, nominalQuota: 16Gi}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: production}
spec:
  cohortName: company
  namespaceSelector: {}
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  - coveredResources: [cpu, memory]
    flavors:
    - name: east
      resources: [{name: cpu, nominalQuota: 6}, {name: memory, nominalQuota: 16Gi}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: experiments, namespace: default}
spec: {clusterQueue: research}
