# Lets the built-in roles view, edit and admin cover Rollouts and their kin.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [roles.yaml]
