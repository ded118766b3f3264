# The fixture for `rollweir plugin check --fixture apisix.yaml -- rollweir-plugin-ingress`.
router: apisix
config: {route: {name: app}}
stableService: app-stable
canaryService: app-canary
objects:
  - apiVersion: apisix.apache.org/v2
    kind: ApisixRoute
    metadata: {name: app}
    spec:
      http:
        - name: app
          match: {hosts: [rollweir-check.test], paths: ["/*"]}
          backends: [{serviceName: app-stable, servicePort: 80}, {serviceName: app-canary, servicePort: 80}]
