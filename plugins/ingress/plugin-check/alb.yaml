# The fixture for `rollweir plugin check --fixture alb.yaml -- rollweir-plugin-ingress`.
router: alb
config: {ingress: app, servicePort: 80}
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
              - {path: /, pathType: Prefix, backend: {service: {name: app-stable, port: {name: use-annotation}}}}
