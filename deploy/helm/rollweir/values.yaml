image:
  # Build it with deploy/Dockerfile, and name your registry's copy here.
  repository: rollweir
  # The chart's appVersion by default.
  tag: ""
  # Such as sha256:…. It then decides what is pulled, whatever the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# `nameOverride` takes the place of "rollweir" in names and labels, and so cannot change after the install.
# `fullnameOverride` is the objects' whole name.
nameOverride: ""
fullnameOverride: ""
commonLabels: {}

crds:
  # missing: create them if the cluster has no Rollout CRD, and never touch one that exists.
  # never:   leave them to you.
  # always:  make them part of the release, over any that exist. An uninstall still keeps them.
  install: missing

# One leads; the others stand by.
replicas: 2

# Manage only the release's namespace, with a Role in place of a ClusterRole.
namespaced: false
# Manage only the objects labelled with this id.
instanceId: ""
# Run the plugins as containers of their own. By default the controller spawns them.
sidecars: false

# These five, and each plugin's `budget` and `process`, become the config file: see docs/configuration.md.
# A change to them takes effect without a restart.
budget:
  qps: 40
  burst: 80
process: {}
traffic: {}
analysis: {} # Such as `limits: [{provider: datadog, qps: 0.4, burst: 20}]`.
releases: {} # Such as `limits: [{name: all, maxActive: 10}]`. See docs/releases.md.

# For metered plugins that ignore KUBECONFIG, such as Consul's: puts the proxy's certificate where they look for the
# cluster's. See docs/metering.md.
inClusterPlugins: false

# Besides the keys below, an entry takes `protocol`, `callTimeout`, `repairEvery`, `image` (which makes it a sidecar)
# and, as a sidecar, `env` and `volumeMounts`.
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
  ingress:
    enabled: true
    name: ingress
    command: [rollweir-plugin-ingress]
    routers: [nginx, alb, traefik, apisix, ambassador, smi]
    # It starts when a Rollout first names one of them.
    onDemand: true
    budget: {}
    process: {}
    resources:
      requests: {cpu: 10m, memory: 32Mi}

# Each adds the rights for one of the ingress plugin's routers. With none turned on, the plugin is left out.
routers:
  nginx: false
  alb: false
  traefik: false
  apisix: false
  ambassador: false
  smi: false

# See docs/notifications.md. A ConfigMap and Secret that are there already are used with none of this set.
notifications:
  # The age at which a Rollout's `Waiting` condition sets off on-rollout-stuck. 10m by default.
  stuckAfter: null
  # Let each namespace have a config of its own.
  selfService: false
  # The hosts that those may call, such as hooks.slack.com or "*.example.com". With null, any.
  tenantHosts: null
  # Makes the ConfigMap from the keys below, which are those of Argo's chart.
  configmap:
    create: false
  # Begin with the triggers and templates of files/notifications.yaml.
  stock: true
  # Each holds whole keys of the ConfigMap, such as service.slack.
  notifiers: {}
  templates: {}
  triggers: {}
  subscriptions: []
  defaultTriggers: []
  context: {}
  secret:
    create: false
    items: {}
    annotations: {}

log:
  level: info
  format: text
extraArgs: []
extraEnv: []
# The pod's volumes, and the controller's mounts of them: a private CA, for one.
extraVolumes: []
extraVolumeMounts: []
extraContainers: []
initContainers: []
# Whole manifests, installed as they are.
extraObjects: []

serviceAccount:
  create: true
  # The objects' name by default.
  name: ""
  annotations: {}
  labels: {}
# Added to the ServiceAccount's rights.
extraRules: []
# Let the built-in roles view, edit and admin cover Rollouts and their kin. Not when `namespaced`.
aggregateRoles: true

resources:
  requests: {cpu: 100m, memory: 128Mi}
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
# For the controller and the plugins.
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

deployment:
  annotations: {}
  labels: {}
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# One that has no labelSelector is given the pods' own. [] turns spreading off.
topologySpreadConstraints:
  - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
  - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
# It takes `minAvailable` or `maxUnavailable`. With neither, one pod may be unavailable.
podDisruptionBudget:
  enabled: false

# The Service of the metrics port.
service:
  annotations: {}
  labels: {}

# Each of the three below also takes `annotations`, and a `namespace` other than the release's.

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  labels: {}
  # The `job` label, which is otherwise the Service's name. Argo's dashboard asks for argo-rollouts-metrics.
  jobName: ""
  # With false, a Rollout's namespace is in `exported_namespace`, as under Argo's chart.
  honorLabels: true
  interval: ""
  relabelings: []
  metricRelabelings: []
# files/alerts.yaml as a PrometheusRule. Needs the Prometheus Operator.
alerts:
  enabled: false
  labels: {}
# files/dashboard.json in a ConfigMap, labelled for Grafana's sidecar to find.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

# The web dashboard, in a pod of its own behind the Service <name>-web, on port 3100. See docs/dashboard.md.
webDashboard:
  enabled: false
  # token: each viewer gives a bearer token. proxy: an authenticating proxy names them.
  auth: token
  proxy:
    userHeader: X-Forwarded-User
    groupsHeader: ""
    # Where it connects from. Whatever can connect from there can be any user.
    trusted: [127.0.0.1/32]
  # Viewers then act with their own rights. With `auth: proxy`, the pod gets the right to impersonate.
  allowActions: false
  rootPath: /rollouts
  # The host names by which browsers reach it. With none, any.
  hosts: []
  qps: 20
  burst: 40
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  # For a proxy in the same pod, and the port of it that the Service should lead to.
  extraContainers: []
  targetPort: web
