# A head and no workers.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: head-only
spec:
  headGroupSpec:
    template:
      spec:
        containers:
        - name: head
          image: example.com/ray:1
          resources:
            limits: {cpu: "1", memory: 1G}
