budget: {qps: 40, burst: 80}
plugins:
  - name: argoproj-labs/gatewayAPI
    command: [rollweir-plugin-gateway-api]
  - name: istio
    command: [rollweir-plugin-istio]
  - name: ingress
    command: [rollweir-plugin-ingress]
    routers: [nginx, alb, traefik, apisix, ambassador, smi]
    onDemand: true
