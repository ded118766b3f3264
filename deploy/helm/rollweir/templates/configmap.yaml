{{- $entries := list -}}
{{- range include "rollweir.plugins" . | fromYaml -}}
  {{- $entries = append $entries (pick . "name" "routers" "onDemand" "budget" "process" (ternary "socket" "command" (hasKey . "socket"))) -}}
{{- end -}}
{{- $config := set (pick .Values "budget" "process" "traffic" "analysis") "plugins" $entries -}}
{{- $notifications := dict -}}
{{- range $key, $value := pick (.Values.notifications | default dict) "stuckAfter" "tenantHosts" -}}
  {{- /* An empty list of hosts allows none, and so is kept. */ -}}
  {{- if not (kindIs "invalid" $value) }}{{ $_ := set $notifications $key $value }}{{ end -}}
{{- end -}}
{{- if $notifications }}{{ $_ := set $config "notifications" $notifications }}{{ end -}}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "rollweir.metadata" . | nindent 2 }}
data:
  config.yaml: | {{- toYaml $config | nindent 4 }}
