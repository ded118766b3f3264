{{/*
`helm upgrade --reuse-values` keeps an older chart's defaults, so any key that 0.1.0 lacked may be absent. Hence
`(.Values.a).b`, which allows that.
*/}}

{{- define "rollweir.app" -}}
{{- .Values.nameOverride | default "rollweir" -}}
{{- end -}}

{{- define "rollweir.name" -}}
{{- $app := include "rollweir.app" . -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name $app) (contains $app .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{- define "rollweir.serviceAccount" -}}
{{- (.Values.serviceAccount).name | default (include "rollweir.name" .) -}}
{{- end -}}

{{- define "rollweir.selector" -}}
app.kubernetes.io/name: {{ include "rollweir.app" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "rollweir.labels" -}}
{{- $own := dict "app.kubernetes.io/version" .Chart.AppVersion "app.kubernetes.io/managed-by" .Release.Service -}}
{{- merge (include "rollweir.selector" . | fromYaml) $own (.Values.commonLabels | default dict) | toYaml -}}
{{- end -}}

{{- define "rollweir.metadata" -}}
name: {{ include "rollweir.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "rollweir.labels" . | nindent 2 }}
{{- end -}}

{{/* Takes the root, and a section of the values that may add `labels` and `annotations`, or give a `namespace`. */}}
{{- define "rollweir.metadataWith" -}}
{{- $extra := last . | default dict -}}
{{- $metadata := include "rollweir.metadata" (first .) | fromYaml -}}
{{- range $key, $value := $extra.labels -}}
  {{- $_ := merge $metadata.labels (dict $key (toString $value)) -}}
{{- end -}}
{{- merge (include "rollweir.unlessEmpty" (pick $extra "namespace" "annotations") | fromYaml) $metadata | toYaml -}}
{{- end -}}

{{/* The entries of a dict that are not empty, as YAML. */}}
{{- define "rollweir.unlessEmpty" -}}
{{- $kept := dict -}}
{{- range $key, $value := . -}}
  {{- if $value }}{{ $_ := set $kept $key $value }}{{ end -}}
{{- end -}}
{{- with $kept }}{{ toYaml . }}{{ end -}}
{{- end -}}

{{- define "rollweir.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ with .Values.image.digest }}@{{ . }}{{ end }}
{{- end -}}

{{/*
Takes the root and a plugin. A sidecar shares a socket with the controller, so one with an image of its own runs as the
user of the controller's image. OpenShift chooses one user for the whole pod, and refuses any other.
*/}}
{{- define "rollweir.sidecarSecurity" -}}
{{- $root := first . -}}
{{- $context := deepCopy ($root.Values.securityContext | default dict) -}}
{{- $hasUser := or (hasKey $context "runAsUser") (hasKey ($root.Values.podSecurityContext | default dict) "runAsUser") -}}
{{- if and (last .).image (not $hasUser) (not ($root.Capabilities.APIVersions.Has "security.openshift.io/v1")) -}}
  {{- $_ := set $context "runAsUser" 65532 -}}
{{- end -}}
{{- toYaml $context -}}
{{- end -}}

{{/* The enabled plugins by key, each with `socket` set if it runs as a sidecar. */}}
{{- define "rollweir.plugins" -}}
{{- $plugins := dict -}}
{{- range $key, $plugin := .Values.plugins -}}
  {{- /* With no router turned on, the ingress plugin takes neither a container nor a share of the budget. */ -}}
  {{- $isUnused := and (eq $key "ingress") (dig "onDemand" false ($plugin | default dict)) (not (compact (values ($.Values.routers | default dict)))) -}}
  {{- if and $plugin (dig "enabled" true $plugin) (not $isUnused) -}}
    {{- $plugin = deepCopy $plugin -}}
    {{- /* Only a plugin that the controller spawns can be metered. */ -}}
    {{- $isMetered := or (eq ($plugin.protocol | default "") "argo") (eq (($plugin.budget).mode | default "") "metered") -}}
    {{- if or (and $.Values.sidecars (not $isMetered)) $plugin.image -}}
      {{- $_ := set $plugin "socket" (printf "/run/rollweir/%s.sock" $key) -}}
    {{- end -}}
    {{- $_ := set $plugins $key $plugin -}}
  {{- end -}}
{{- end -}}
{{- toYaml $plugins -}}
{{- end -}}
