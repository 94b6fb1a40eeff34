apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - name: server
    image: example.com/web:1
    resources:
      requests: {cpu: 2500m, memory: 4Gi}
