apiVersion: v1
kind: Service
metadata:
  name: rollweir
spec:
  clusterIP: None
  # A pod that is not ready is the one whose metrics are wanted most.
  publishNotReadyAddresses: true
  ports:
    - {name: metrics, port: 8090, targetPort: metrics}
