{{- define "rollweir.name" -}}
{{- ternary .Release.Name (printf "%s-rollweir" .Release.Name) (contains "rollweir" .Release.Name) | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{- define "rollweir.selector" -}}
app.kubernetes.io/name: rollweir
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "rollweir.labels" -}}
{{ include "rollweir.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "rollweir.metadata" -}}
name: {{ include "rollweir.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "rollweir.labels" . | nindent 2 }}
{{- end -}}

{{- define "rollweir.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}

{{/* The enabled plugins by key, each with `socket` set if it runs as a sidecar. */}}
{{- define "rollweir.plugins" -}}
{{- $plugins := dict -}}
{{- range $key, $plugin := .Values.plugins -}}
  {{- if and $plugin (dig "enabled" true $plugin) -}}
    {{- $plugin = deepCopy $plugin -}}
    {{- if or $.Values.sidecars $plugin.image -}}
      {{- $_ := set $plugin "socket" (printf "/run/rollweir/%s.sock" $key) -}}
    {{- end -}}
    {{- $_ := set $plugins $key $plugin -}}
  {{- end -}}
{{- end -}}
{{- toYaml $plugins -}}
{{- end -}}
