# The fixture for `rollweir plugin check --fixture nginx.yaml -- rollweir-plugin-ingress`.
router: nginx
config: {stableIngress: app}
stableService: app-stable
canaryService: app-canary
objects:
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: app}
    spec:
      # No controller has this class, so nothing is provisioned for the check.
      ingressClassName: rollweir-check
      rules:
        - http:
            paths:
              - {path: /, pathType: Prefix, backend: {service: {name: app-stable, port: {number: 80}}}}
