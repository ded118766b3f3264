apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: argo-rollouts
resources: [../base]
components: [../components/aggregate-roles, ../components/sidecars]
