apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata:
  name: worker
  namespace: batch
spec:
  replicas: 10
  updateStrategy:
    maxSurge: 25%
    maxUnavailable: 25%
  selector:
    matchLabels:
      app: worker
  template:
    metadata:
      labels:
        app: worker
    spec:
      containers:
        - name: worker
          image: example.test/worker:v1
          resources:
            limits:
              cpu: 100m
