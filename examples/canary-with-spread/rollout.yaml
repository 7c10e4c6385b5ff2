apiVersion: rollouts.kruise.io/v1beta1
kind: Rollout
metadata:
  name: web
  namespace: shop
spec:
  workloadRef:
    apiVersion: apps/v1
    kind: Deployment
    name: web
  strategy:
    canary:
      steps:
        - replicas: 20% # waits for an approval
        - replicas: 50% # waits for an approval
        - replicas: 100%
