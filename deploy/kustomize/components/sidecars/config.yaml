budget: {qps: 40, burst: 80}
plugins:
  - name: argoproj-labs/gatewayAPI
    socket: /run/rollweir/gateway-api.sock
  - name: istio
    socket: /run/rollweir/istio.sock
  - name: ingress
    command: [rollweir-plugin-ingress]
    routers: [nginx, alb, traefik, apisix, ambassador, smi]
    onDemand: true
