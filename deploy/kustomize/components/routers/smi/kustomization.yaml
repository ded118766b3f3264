# The rights for `trafficRouting.smi`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ClusterRole|Role, name: rollweir}
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [split.smi-spec.io], resources: [trafficsplits], verbs: [get, list, watch, create, patch, delete]}
