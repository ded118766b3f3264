# The rights for `trafficRouting.apisix`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ClusterRole|Role, name: rollweir}
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [apisix.apache.org], resources: [apisixroutes], verbs: [get, list, watch, create, patch, delete]}
