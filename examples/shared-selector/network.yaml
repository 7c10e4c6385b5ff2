apiVersion: v1
kind: Service
metadata:
  name: hello-headless
  namespace: greeter
spec:
  clusterIP: None
  ports:
    - name: http
      port: 8080
      targetPort: http
  selector:
    app: hello
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: hello
  namespace: greeter
spec:
  ingressClassName: nginx
  rules:
    - host: hello.example.test
      http:
        paths:
          - pathType: Prefix
            path: /
            backend:
              service:
                name: hello-headless
                port:
                  name: http
