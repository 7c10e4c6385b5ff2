apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 10
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 2 }
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: example.test/web:v1
---
apiVersion: apps.kruise.io/v1alpha1
kind: WorkloadSpread
metadata:
  name: web
  namespace: shop
spec:
  targetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  scheduleStrategy:
    type: Adaptive
    adaptive: { rescheduleCriticalSeconds: 60 }
  subsets:
    - name: spot
      maxReplicas: 8
      requiredNodeSelectorTerm:
        matchExpressions:
          - { key: biz.type, operator: In, values: [spot] }
          - { key: example.test/pool, operator: In, values: [shop] }
      tolerations:
        - { key: example.test/spot, operator: Exists, effect: NoSchedule }
    - name: common
      requiredNodeSelectorTerm:
        matchExpressions:
          - { key: biz.type, operator: In, values: [common] }
