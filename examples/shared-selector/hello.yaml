apiVersion: apps/v1
kind: Deployment
metadata:
  name: hello
  namespace: greeter
spec:
  replicas: 4
  selector:
    matchLabels:
      app: hello
  template:
    metadata:
      labels:
        app: hello
    spec:
      containers:
        - name: hello
          image: example.test/hello:v1
          ports:
            - name: http
              containerPort: 8080
