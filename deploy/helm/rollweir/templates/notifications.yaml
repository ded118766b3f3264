{{- $values := .Values.notifications | default dict -}}
{{- if eq (toString ($values.configmap).create) "true" }}
{{- $data := dict -}}
{{- if ne (toString $values.stock) "false" }}{{ $data = (.Files.Get "files/notifications.yaml" | fromYaml).data }}{{ end -}}
{{- range list $values.notifiers $values.templates $values.triggers (pick $values "subscriptions" "defaultTriggers" "context") -}}
  {{- range $key, $value := . -}}
    {{- if $value }}{{ $_ := set $data $key (ternary $value (toYaml $value) (kindIs "string" $value)) }}{{ end -}}
  {{- end -}}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: argo-rollouts-notification-configmap
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "rollweir.labels" . | nindent 4 }}
data: {{- toYaml $data | nindent 2 }}
{{- end }}
{{- if eq (toString ($values.secret).create) "true" }}
---
apiVersion: v1
kind: Secret
metadata:
  name: argo-rollouts-notification-secret
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "rollweir.labels" . | nindent 4 }}
  {{- with $values.secret.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
stringData:
  {{- range $key, $value := $values.secret.items }}
  {{ quote $key }}: {{ quote $value }}
  {{- end }}
{{- end }}
