apiVersion: v1
kind: Service
metadata: {{- include "rollweir.metadataWith" (list . .Values.service) | nindent 2 }}
spec:
  clusterIP: None
  # A pod that is not ready is the one whose metrics are wanted most.
  publishNotReadyAddresses: true
  selector: {{- include "rollweir.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8090, targetPort: metrics}
