{{- $monitor := .Values.serviceMonitor | default dict -}}
{{- if $monitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "rollweir.metadataWith" (list . $monitor) | nindent 2 }}
spec:
  namespaceSelector:
    matchNames: [{{ quote .Release.Namespace }}]
  selector:
    matchLabels: {{- include "rollweir.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      honorLabels: {{ ne (toString $monitor.honorLabels) "false" }}
      {{- $relabelings := $monitor.relabelings | default list }}
      {{- with $monitor.jobName }}
      {{- $relabelings = prepend $relabelings (dict "action" "replace" "targetLabel" "job" "replacement" .) }}
      {{- end }}
      {{- $optional := set (pick $monitor "interval" "metricRelabelings") "relabelings" $relabelings }}
      {{- with include "rollweir.unlessEmpty" $optional }}{{ nindent 6 . }}{{ end }}
{{- end }}
{{- if (.Values.alerts).enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "rollweir.metadataWith" (list . .Values.alerts) | nindent 2 }}
spec: {{- .Files.Get "files/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if (.Values.dashboard).enabled }}
---
apiVersion: v1
kind: ConfigMap
{{- $metadata := include "rollweir.metadataWith" (list . .Values.dashboard) | fromYaml }}
metadata: {{- set $metadata "name" (printf "%s-dashboard" $metadata.name) | toYaml | nindent 2 }}
data:
  rollweir.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
