# A head and three workers of two gpus each. It starts only with all three.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: training
spec:
  headGroupSpec:
    template:
      spec:
        containers:
        - name: head
          image: example.com/ray:1
          resources:
            limits: {cpu: "2", memory: 8Gi}
  workerGroupSpecs:
  - groupName: gpus
    replicas: 3
    minReplicas: 3
    template:
      spec:
        tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
        containers:
        - name: worker
          image: example.com/ray:1
          resources:
            limits: {cpu: "8", memory: 64Gi, nvidia.com/gpu: "2"}
