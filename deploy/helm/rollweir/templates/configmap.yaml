{{- $entries := list -}}
{{- range include "rollweir.plugins" . | fromYaml -}}
  {{- $entries = append $entries (pick . "name" "routers" "onDemand" "protocol" "callTimeout" "repairEvery" "budget" "process" (ternary "socket" "command" (hasKey . "socket"))) -}}
{{- end -}}
{{- $config := set (pick .Values "budget" "process" "traffic" "analysis") "plugins" $entries -}}
{{- $notifications := dict -}}
{{- range $key, $value := pick (.Values.notifications | default dict) "stuckAfter" "tenantHosts" -}}
  {{- /* An empty list of hosts allows none, and so is kept. */ -}}
  {{- if not (kindIs "invalid" $value) }}{{ $_ := set $notifications $key $value }}{{ end -}}
{{- end -}}
{{- if $notifications }}{{ $_ := set $config "notifications" $notifications }}{{ end -}}
{{- with .Values.releases }}{{ $_ := set $config "releases" . }}{{ end -}}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "rollweir.metadata" . | nindent 2 }}
data:
  config.yaml: | {{- toYaml $config | nindent 4 }}
  {{- if .Values.inClusterPlugins }}
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: pod
    contexts: [{name: pod, context: {cluster: pod, user: pod, namespace: {{ quote .Release.Namespace }}}}]
    clusters:
      - name: pod
        cluster: {server: "https://kubernetes.default.svc", certificate-authority: /run/rollweir-account/ca.crt}
    users: [{name: pod, user: {tokenFile: /run/rollweir-account/token}}]
  {{- end }}
