{{- $name := include "rollweir.name" . -}}
{{- $role := ternary "Role" "ClusterRole" .Values.namespaced -}}
{{- $account := include "rollweir.serviceAccount" . -}}
{{- if ne (toString (.Values.serviceAccount).create) "false" -}}
apiVersion: v1
kind: ServiceAccount
{{- $metadata := include "rollweir.metadataWith" (list . .Values.serviceAccount) | fromYaml }}
metadata: {{- set $metadata "name" $account | toYaml | nindent 2 }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}
metadata:
  name: {{ $name }}
  {{- if .Values.namespaced }}
  namespace: {{ quote .Release.Namespace }}
  {{- end }}
  labels: {{- include "rollweir.labels" . | nindent 4 }}
rules:
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [get, list, watch, patch]
  - apiGroups: [argoproj.io]
    resources: [rollouts/status]
    verbs: [patch]
  - apiGroups: [argoproj.io]
    resources: [analysisruns, experiments]
    verbs: [get, list, watch, create, patch, delete]
  # Some clusters ask for this before an object may be made the owner of another.
  - apiGroups: [argoproj.io]
    resources: [rollouts/finalizers, analysisruns/finalizers, experiments/finalizers]
    verbs: [update]
  - apiGroups: [argoproj.io]
    resources: [analysistemplates, clusteranalysistemplates]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get, list, watch, create, patch, delete]
  # workloadRef, and its scaleDown.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [podtemplates]
    verbs: [get, list, watch]
  # Experiments create and delete their own.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, patch, delete]
  # Ephemeral metadata and restarts.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [pods/eviction, events]
    verbs: [create]
  # Analysis arguments, read one at a time by name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, delete]
  {{- range include "rollweir.plugins" . | fromYaml }}
  {{- with concat (.rules | default list) (ternary list (.clusterRules | default list) $.Values.namespaced) }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- end }}
  {{- if (.Values.routers).nginx }}
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, create, patch, delete]
  {{- end }}
  {{- if (.Values.routers).alb }}
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, patch]
  - apiGroups: [elbv2.k8s.aws]
    resources: [targetgroupbindings]
    verbs: [list]
  {{- end }}
  {{- if (.Values.routers).traefik }}
  - apiGroups: [traefik.io, traefik.containo.us]
    resources: [traefikservices]
    verbs: [get, list, watch, patch]
  {{- end }}
  {{- if (.Values.routers).apisix }}
  - apiGroups: [apisix.apache.org]
    resources: [apisixroutes]
    verbs: [get, list, watch, create, patch, delete]
  {{- end }}
  {{- if (.Values.routers).ambassador }}
  - apiGroups: [getambassador.io]
    resources: [mappings]
    verbs: [get, list, watch, create, patch, delete]
  {{- end }}
  {{- if (.Values.routers).smi }}
  - apiGroups: [split.smi-spec.io]
    resources: [trafficsplits]
    verbs: [get, list, watch, create, patch, delete]
  {{- end }}
  {{- if or (.Values.notifications).selfService (regexMatch "--self-service-notification-enabled(=true)?( |$)" (join " " .Values.extraArgs)) }}
  - apiGroups: [""]
    resources: [configmaps, secrets]
    resourceNames: [argo-rollouts-notification-configmap, argo-rollouts-notification-secret]
    verbs: [list, watch]
  {{- end }}
  {{- with .Values.extraRules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- if not .Values.namespaced }}
  # A plugin whose CRDs are absent waits for them.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}Binding
metadata:
  name: {{ $name }}
  {{- if .Values.namespaced }}
  namespace: {{ quote .Release.Namespace }}
  {{- end }}
  labels: {{- include "rollweir.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $role }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-leader
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "rollweir.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [argo-rollouts-controller-lock{{ with .Values.instanceId }}-{{ . }}{{ end }}]
    verbs: [get, update]
  # Freezes and brakes.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [rollweir-releases{{ with .Values.instanceId }}-{{ . }}{{ end }}]
    verbs: [list, watch, create, patch]
  # Read once, for the list of Argo's plugins.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [argo-rollouts-config]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    resourceNames: [argo-rollouts-notification-configmap, argo-rollouts-notification-secret]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-leader
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "rollweir.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-leader}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ quote .Release.Namespace }}}
