# The rights for `trafficRouting.ambassador`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ClusterRole|Role, name: rollweir}
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [getambassador.io], resources: [mappings], verbs: [get, list, watch, create, patch, delete]}
