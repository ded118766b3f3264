apiVersion: apps/v1
kind: Deployment
metadata:
  name: rollweir
spec:
  template:
    spec:
      containers:
        - name: rollweir
          volumeMounts:
            - {name: sockets, mountPath: /run/rollweir}
        - name: gateway-api
          image: rollweir:0.1.0
          command: [rollweir-plugin-gateway-api]
          env:
            - {name: ROLLWEIR_PLUGIN_SOCKET, value: /run/rollweir/gateway-api.sock}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: sockets, mountPath: /run/rollweir}
            - {name: tmp, mountPath: /tmp}
        - name: istio
          image: rollweir:0.1.0
          command: [rollweir-plugin-istio]
          env:
            - {name: ROLLWEIR_PLUGIN_SOCKET, value: /run/rollweir/istio.sock}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: sockets, mountPath: /run/rollweir}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: sockets, emptyDir: {}}
