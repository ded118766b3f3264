# Manages only the namespace that it is installed in, and needs no cluster-wide right.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: rollweir}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --namespaced}
  - target: {kind: ClusterRole, name: rollweir}
    options: {allowKindChange: true}
    patch: |
      - {op: replace, path: /kind, value: Role}
      - {op: remove, path: /rules/1}
      - {op: remove, path: /rules/0}
  - target: {kind: ClusterRoleBinding, name: rollweir}
    options: {allowKindChange: true}
    patch: |
      - {op: replace, path: /kind, value: RoleBinding}
      - {op: replace, path: /roleRef/kind, value: Role}
