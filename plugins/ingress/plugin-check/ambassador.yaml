# The fixture for `rollweir plugin check --fixture ambassador.yaml -- rollweir-plugin-ingress`.
router: ambassador
config: {mappings: [app]}
stableService: app-stable
canaryService: app-canary
objects:
  - apiVersion: getambassador.io/v2
    kind: Mapping
    metadata: {name: app}
    spec: {prefix: /rollweir-check/, service: app-stable}
