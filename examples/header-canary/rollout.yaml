# Exported from a cluster that ran Kruise.
apiVersion: rollouts.kruise.io/v1beta1
kind: Rollout
metadata:
  name: api
  namespace: gallery
  annotations:
    # Left over from v1alpha1. The spec decides the style, so this draws a warning.
    rollouts.kruise.io/rolling-style: partition
    rollouts.kruise.io/hash: 7d4wz9c2xb85f6v4d2
    kubectl.kubernetes.io/last-applied-configuration: |
      {"kind":"Rollout","apiVersion":"rollouts.kruise.io/v1alpha1","metadata":{"namespace":"gallery","name":"api"}}
  finalizers: [rollouts.kruise.io/rollout]
  uid: c83f1a09-6e25-47bd-8d10-f95a3b7e2c64
  resourceVersion: '48213355'
  generation: 2
  creationTimestamp: '2024-11-19T09:15:30Z'
  managedFields:
    - manager: kruise-rollout
      operation: Update
      apiVersion: rollouts.kruise.io/v1beta1
      time: '2024-11-19T09:15:31Z'
      fieldsType: FieldsV1
      fieldsV1: { 'f:metadata': { 'f:finalizers': { .: {} } } }
spec:
  workloadRef: { apiVersion: apps/v1, kind: Deployment, name: api }
  disabled: false
  strategy:
    canary:
      enableExtraWorkloadForCanary: true
      patchPodTemplateMetadata:
        labels: { version: canary, canary-gray: gray }
      trafficRoutings:
        - service: api
          ingress: { name: api }
      steps:
        - replicas: 3
          matches:
            - headers:
                - { name: User-Agent, type: Exact, value: test }
          pause: {}
status:
  phase: Healthy
  observedGeneration: 2
  canaryStatus:
    { currentStepIndex: 1, currentStepState: Completed, canaryReplicas: 3, canaryReadyReplicas: 3 }
