apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - service.yaml
  - ingress.yaml

# A change to the file renames the map, and so rolls the pods.
configMapGenerator:
  - name: waypost
    files: [waypost.yaml=config.yaml]

images:
  - name: waypost
    newName: registry.example.com/waypost
    newTag: dev
