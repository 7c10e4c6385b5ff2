apiVersion: rollouts.kruise.io/v1beta1
kind: Rollout
metadata:
  name: rollout-hello
  namespace: greeter
spec:
  workloadRef:
    apiVersion: apps/v1
    kind: Deployment
    name: hello
  strategy:
    canary:
      steps:
        - replicas: 1 # waits for an approval
        - replicas: 50% # waits for an approval
        - replicas: 100%
      # No step routes traffic, so nothing is generated for this.
      trafficRoutings:
        - service: hello-headless
          ingress:
            name: hello
            classType: nginx
