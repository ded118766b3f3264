# The fixture for `rollweir plugin check -- rollweir-plugin-gateway-api`.
router: argoproj-labs/gatewayAPI
config: {httpRoute: app}
stableService: app-stable
canaryService: app-canary
objects:
  - apiVersion: gateway.networking.k8s.io/v1
    kind: HTTPRoute
    metadata: {name: app}
    spec:
      rules:
        - backendRefs:
            - {name: app-stable, port: 80, weight: 100}
            - {name: app-canary, port: 80, weight: 0}
