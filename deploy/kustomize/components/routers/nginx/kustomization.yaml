# The rights for `trafficRouting.nginx`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ClusterRole|Role, name: rollweir}
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, list, watch, create, patch, delete]}
