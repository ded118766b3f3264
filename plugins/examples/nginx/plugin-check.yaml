# The fixture for `rollweir plugin check -- ./rollweir-plugin-nginx`.
router: nginx
config: {stableIngress: app}
stableService: app-stable
canaryService: app-canary
objects:
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: app}
    spec:
      ingressClassName: rollweir-check
      rules:
        - host: app.example
          http:
            paths:
              - path: /
                pathType: Prefix
                backend:
                  service: {name: app-stable, port: {number: 80}}
