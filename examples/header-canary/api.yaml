apiVersion: apps/v1
kind: Deployment
metadata: { name: api, namespace: gallery }
spec:
  replicas: 6
  selector:
    matchLabels: { app: api }
  template:
    metadata:
      labels: { app: api, version: stable }
    spec:
      containers:
        - name: api
          image: example.test/api:v1
          ports:
            - { containerPort: 8080 }
            - { containerPort: 8081 }
---
apiVersion: v1
kind: Service
metadata: { name: api, namespace: gallery }
spec:
  selector: { app: api }
  ports:
    - { name: http, port: 8080 }
    - { name: debug, port: 8081 }
