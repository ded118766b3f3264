{{- $entries := list -}}
{{- range include "rollweir.plugins" . | fromYaml -}}
  {{- $entries = append $entries (pick . "name" "routers" "onDemand" "budget" "process" (ternary "socket" "command" (hasKey . "socket"))) -}}
{{- end -}}
{{- $config := set (pick .Values "budget" "process" "traffic" "analysis") "plugins" $entries -}}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "rollweir.metadata" . | nindent 2 }}
data:
  config.yaml: | {{- toYaml $config | nindent 4 }}
