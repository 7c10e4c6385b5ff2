apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: staging
nameSuffix: -staging
resources:
  - ../../base
images:
  - name: example.test/web
    newTag: v2
configMapGenerator:
  - name: web
    behavior: merge
    literals:
      - LOG_LEVEL=debug
patches:
  # Staging waits for nobody. A patch replaces a Rollout's whole list of steps.
  - patch: |
      apiVersion: rollouts.kruise.io/v1beta1
      kind: Rollout
      metadata:
        name: web
      spec:
        strategy:
          canary:
            steps:
              - replicas: 100%
