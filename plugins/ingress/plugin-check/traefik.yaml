# The fixture for `rollweir plugin check --fixture traefik.yaml -- rollweir-plugin-ingress`.
router: traefik
config: {weightedTraefikServiceName: app}
stableService: app-stable
canaryService: app-canary
objects:
  - apiVersion: traefik.io/v1alpha1
    kind: TraefikService
    metadata: {name: app}
    spec:
      weighted:
        services: [{name: app-stable, port: 80}, {name: app-canary, port: 80}]
