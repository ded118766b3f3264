{{- $budget := .Values.podDisruptionBudget | default dict -}}
{{- if $budget.enabled -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "rollweir.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "rollweir.selector" . | nindent 6 }}
  {{- if not (kindIs "invalid" $budget.minAvailable) }}
  minAvailable: {{ $budget.minAvailable }}
  {{- else }}
  maxUnavailable: {{ kindIs "invalid" $budget.maxUnavailable | ternary 1 $budget.maxUnavailable }}
  {{- end }}
{{- end }}
