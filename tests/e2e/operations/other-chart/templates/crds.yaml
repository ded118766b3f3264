{{- if .Values.installCRDs }}
{{- range list "Rollout" "Experiment" "AnalysisRun" "AnalysisTemplate" "ClusterAnalysisTemplate" }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ lower . }}s.argoproj.io
  annotations: {helm.sh/resource-policy: keep}
spec:
  group: argoproj.io
  scope: {{ hasPrefix "Cluster" . | ternary "Cluster" "Namespaced" }}
  names: {kind: {{ . }}, plural: {{ lower . }}s}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
{{- end }}
{{- end }}
