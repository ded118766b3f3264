image:
  # Build it with deploy/Dockerfile, and name your registry's copy here.
  repository: rollweir
  # The chart's appVersion by default.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One leads; the others stand by.
replicas: 2

# Manage only the release's namespace, with a Role in place of a ClusterRole.
namespaced: false
# Manage only the objects labelled with this id.
instanceId: ""
# Run the plugins as containers of their own. By default the controller spawns them.
sidecars: false

# These four, and each plugin's `budget` and `process`, become the config file: see docs/configuration.md.
# A change to them takes effect without a restart.
budget:
  qps: 40
  burst: 80
process: {}
traffic: {}
analysis: {}

# Besides the keys below, an entry takes `image` (which makes it a sidecar) and `env`.
plugins:
  gateway-api:
    enabled: true
    name: argoproj-labs/gatewayAPI
    command: [rollweir-plugin-gateway-api]
    # mode, minQps, maxQps, burst, weight
    budget: {}
    process: {}
    # As a sidecar.
    resources:
      requests: {cpu: 10m, memory: 32Mi}
    # Added to the ServiceAccount's rights.
    rules:
      - apiGroups: [gateway.networking.k8s.io]
        resources: [httproutes, grpcroutes, tcproutes, tlsroutes]
        verbs: [get, list, watch, patch]
    # The same, unless `namespaced`. This one tells whether a gateway can mirror requests.
    clusterRules:
      - apiGroups: [gateway.networking.k8s.io]
        resources: [gatewayclasses]
        verbs: [list, watch]
  istio:
    enabled: true
    name: istio
    command: [rollweir-plugin-istio]
    budget: {}
    process: {}
    resources:
      requests: {cpu: 10m, memory: 32Mi}
    rules:
      - apiGroups: [networking.istio.io]
        resources: [virtualservices, destinationrules]
        verbs: [get, list, watch, patch]

log:
  level: info
  format: text
extraArgs: []
extraEnv: []

resources:
  requests: {cpu: 100m, memory: 128Mi}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
# For every container.
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  labels: {}
