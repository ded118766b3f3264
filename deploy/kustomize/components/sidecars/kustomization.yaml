# Runs the plugins as containers of their own, which the controller attaches to.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: deployment.yaml
configMapGenerator:
  - name: rollweir
    behavior: replace
    files: [config.yaml]
    options: {disableNameSuffixHash: true}
