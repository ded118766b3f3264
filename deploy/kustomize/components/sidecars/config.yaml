budget: {qps: 40, burst: 80}
plugins:
  - name: argoproj-labs/gatewayAPI
    socket: /run/rollweir/gateway-api.sock
  - name: istio
    socket: /run/rollweir/istio.sock
