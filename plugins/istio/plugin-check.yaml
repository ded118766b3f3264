# The fixture for `rollweir plugin check -- rollweir-plugin-istio`.
router: istio
config:
  virtualService: {name: app, routes: [primary]}
stableService: app-stable
canaryService: app-canary
objects:
  - apiVersion: networking.istio.io/v1
    kind: VirtualService
    metadata: {name: app}
    spec:
      hosts: [app]
      http:
        - name: primary
          route:
            - {destination: {host: app-stable}, weight: 100}
            - {destination: {host: app-canary}, weight: 0}
