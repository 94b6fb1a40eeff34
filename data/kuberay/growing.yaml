# A head, whose workers come later.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: growing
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
    replicas: 0
    minReplicas: 0
    maxReplicas: 200
    template:
      spec:
        containers:
        - name: worker
          image: example.com/ray:1
          resources:
            limits: {cpu: "1", memory: 1G}
