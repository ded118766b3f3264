{{- if and .Values.aggregateRoles (not .Values.namespaced) }}
{{- range list "view" "edit" "admin" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "rollweir.name" $ }}-aggregate-to-{{ . }}
  labels:
    {{- include "rollweir.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ . }}: "true"
rules:
  - apiGroups: [argoproj.io]
    {{- if eq . "view" }}
    resources: [rollouts, rollouts/scale, experiments, analysisruns, analysistemplates, clusteranalysistemplates]
    verbs: [get, list, watch]
    {{- else }}
    resources: [rollouts, rollouts/scale, rollouts/status, experiments, analysisruns, analysistemplates, clusteranalysistemplates]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
    {{- end }}
{{- end }}
{{- end }}
