# Six cpus in all, for the LocalQueue in queues.yaml.
apiVersion: batch/v1
kind: Job
metadata:
  name: sweep
  labels:
    kueue.x-k8s.io/queue-name: experiments
spec:
  parallelism: 3
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: trial
        image: example.com/trial:1
        resources:
          requests: {cpu: "2", memory: 4Gi}
