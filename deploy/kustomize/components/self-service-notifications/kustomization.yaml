# Lets each namespace have a notification config of its own.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: rollweir}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --self-service-notification-enabled}
  - target: {kind: ClusterRole|Role, name: rollweir}
    patch: |
      - op: add
        path: /rules/-
        value:
          apiGroups: [""]
          resources: [configmaps, secrets]
          resourceNames: [argo-rollouts-notification-configmap, argo-rollouts-notification-secret]
          verbs: [list, watch]
