apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - web.yaml
  - rollout.yaml
configurations:
  - kruise.yaml
configMapGenerator:
  - name: web # gets a hash of its content as a suffix, so a change is a new revision
    literals:
      - GREETING=hello
      - LOG_LEVEL=info
