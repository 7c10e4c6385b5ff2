apiVersion: apps.kruise.io/v1alpha1
kind: WorkloadSpread
metadata:
  name: web
  namespace: shop
spec:
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: web
  subsets:
    - name: common
      maxReplicas: 2
      requiredNodeSelectorTerm:
        matchExpressions:
          - { key: biz.type, operator: In, values: [common] }
      patch:
        metadata:
          labels:
            biz.type: common
    - name: spot
      maxReplicas: 8
      requiredNodeSelectorTerm:
        matchExpressions:
          - { key: biz.type, operator: In, values: [spot] }
      patch:
        metadata:
          labels:
            biz.type: spot
