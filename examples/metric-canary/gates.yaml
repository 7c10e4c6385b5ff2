apiVersion: rollouts.kruise.io/v1beta1
kind: Rollout
metadata: { name: web, namespace: shop }
spec:
  workloadRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  strategy:
    canary:
      steps:
        - replicas: 1
        - replicas: 100%
---
apiVersion: gitweir.io/v1alpha1
kind: ReleasePolicy
metadata: { name: web, namespace: shop }
spec:
  automaticSteps: [1]
  checks:
    - name: error-rate
      query: |
        (sum(rate(http_requests_total{namespace=$namespace, pod=~$canaryPods, code="500"}[5s])) or vector(0))
        / sum(rate(http_requests_total{namespace=$namespace, pod=~$canaryPods}[5s]))
      max: 0.05
      intervalSeconds: 1
      successes: 2
      failureLimit: 1
