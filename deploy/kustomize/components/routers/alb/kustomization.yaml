# The rights for `trafficRouting.alb`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ClusterRole|Role, name: rollweir}
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, list, watch, patch]}
      - op: add
        path: /rules/-
        value: {apiGroups: [elbv2.k8s.aws], resources: [targetgroupbindings], verbs: [list]}
