# Exported from a cluster. gitweir drops the status and what the server added to the metadata.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  namespace: gallery
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 10.0.0.0/8,127.0.0.0/8,198.51.100.17,203.0.113.0/24
    field.cattle.io/publicEndpoints: '[{"hostname":"api.example.test","addresses":["203.0.113.40"],"port":80}]'
  uid: 5b0e7c52-91d4-4a6f-b3a8-2c47e19d60f3
  resourceVersion: '48211907'
  generation: 7
  creationTimestamp: '2024-06-11T13:42:09Z'
  managedFields:
    - manager: nginx-ingress-controller
      operation: Update
      subresource: status
      apiVersion: networking.k8s.io/v1
      time: '2024-06-11T13:42:51Z'
      fieldsType: FieldsV1
      fieldsV1: { 'f:status': { 'f:loadBalancer': { 'f:ingress': {} } } }
spec:
  ingressClassName: nginx
  rules:
    - host: api.example.test
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: api, port: { number: 8080 } }
          - path: /debug/pprof/
            pathType: Prefix
            backend:
              service: { name: api, port: { number: 8081 } }
status:
  loadBalancer:
    ingress: [{ ip: 203.0.113.40 }]
