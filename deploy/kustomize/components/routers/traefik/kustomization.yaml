# The rights for `trafficRouting.traefik`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ClusterRole|Role, name: rollweir}
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [traefik.io, traefik.containo.us], resources: [traefikservices], verbs: [get, list, watch, patch]}
