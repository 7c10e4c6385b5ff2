# Tells kustomize where Kruise's kinds name other objects, so that a prefix, a suffix or a hash reaches them.
nameReference:
  - kind: Deployment
    fieldSpecs: &workload
      - { kind: Rollout, path: spec/workloadRef/name }
      - { kind: Rollout, path: spec/objectRef/workloadRef/name }
      - { kind: WorkloadSpread, path: spec/targetRef/name }
  - kind: CloneSet
    fieldSpecs: *workload
  - kind: Service
    fieldSpecs:
      - { kind: Rollout, path: spec/strategy/canary/trafficRoutings/service }
      - { kind: Rollout, path: spec/strategy/blueGreen/trafficRoutings/service }
  - kind: Ingress
    fieldSpecs:
      - { kind: Rollout, path: spec/strategy/canary/trafficRoutings/ingress/name }
      - { kind: Rollout, path: spec/strategy/blueGreen/trafficRoutings/ingress/name }
  - kind: ConfigMap
    version: v1
    fieldSpecs:
      - { kind: CloneSet, path: spec/template/spec/containers/envFrom/configMapRef/name }
      - { kind: CloneSet, path: spec/template/spec/containers/env/valueFrom/configMapKeyRef/name }
      - { kind: CloneSet, path: spec/template/spec/volumes/configMap/name }
  - kind: Secret
    version: v1
    fieldSpecs:
      - { kind: CloneSet, path: spec/template/spec/containers/envFrom/secretRef/name }
      - { kind: CloneSet, path: spec/template/spec/containers/env/valueFrom/secretKeyRef/name }
      - { kind: CloneSet, path: spec/template/spec/volumes/secret/secretName }
