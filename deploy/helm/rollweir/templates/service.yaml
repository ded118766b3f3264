apiVersion: v1
kind: Service
metadata: {{- include "rollweir.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  # A pod that is not ready is the one whose metrics are wanted most.
  publishNotReadyAddresses: true
  selector: {{- include "rollweir.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8090, targetPort: metrics}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "rollweir.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (include "rollweir.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "rollweir.selector" . | nindent 6 }}
  endpoints:
    # A series' `namespace` is its Rollout's, not the controller's.
    - {port: metrics, honorLabels: true}
{{- end }}
