# A head and four workers.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: five-pods
spec:
  headGroupSpec:
    template:
      spec:
        containers:
        - name: head
          image: example.com/ray:1
          resources:
            limits: {cpu: "1", memory: 1G}
  workerGroupSpecs:
  - groupName: workers
    replicas: 4
    minReplicas: 4
    maxReplicas: 4
    template:
      spec:
        containers:
        - name: worker
          image: example.com/ray:1
          resources:
            limits: {cpu: "1", memory: 1G}
