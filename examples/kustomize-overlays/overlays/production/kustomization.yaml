apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: production
resources:
  - ../../base
images:
  - name: example.test/web
    newTag: v1
replicas:
  - name: web
    count: 3
