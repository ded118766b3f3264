# The controller with spawned plugins and cluster-wide rights. The folders beside this one are what you apply.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs: {app.kubernetes.io/name: rollweir}
    includeSelectors: true
resources: [deployment.yaml, rbac.yaml, service.yaml]
configMapGenerator:
  - name: rollweir
    files: [config.yaml]
    # A fixed name, so that a new budget is reloaded and does not restart the pods.
    options: {disableNameSuffixHash: true}
