apiVersion: apps/v1
kind: Deployment
metadata: {{- include "rollweir.metadataWith" (list . .Values.deployment) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "rollweir.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "rollweir.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      serviceAccountName: {{ include "rollweir.serviceAccount" . }}
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- $optional := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" "initContainers" }}
      {{- with include "rollweir.unlessEmpty" $optional }}{{ nindent 6 . }}{{ end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- $own := dict "labelSelector" (dict "matchLabels" (include "rollweir.selector" $ | fromYaml)) }}
        {{- range . }}
        - {{ hasKey . "labelSelector" | ternary dict $own | merge (deepCopy .) | toJson }}
        {{- end }}
      {{- end }}
      containers:
        - name: rollweir
          image: {{ include "rollweir.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [rollweir]
          args:
            - --config=/etc/rollweir/config.yaml
            - --loglevel={{ .Values.log.level }}
            - --logformat={{ .Values.log.format }}
            {{- if .Values.namespaced }}
            - --namespaced
            {{- end }}
            {{- with .Values.instanceId }}
            - --instance-id={{ . }}
            {{- end }}
            {{- if (.Values.notifications).selfService }}
            - --self-service-notification-enabled
            {{- end }}
            {{- if .Values.inClusterPlugins }}
            - --kubeconfig=/etc/rollweir/kubeconfig
            - --plugin-service-account-dir=/var/run/secrets/kubernetes.io/serviceaccount
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: healthz, containerPort: 8080}
            - {name: metrics, containerPort: 8090}
          livenessProbe:
            httpGet: {path: /healthz, port: healthz}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: healthz}
            periodSeconds: 5
            timeoutSeconds: 4
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            # The whole directory: the kubelet never updates a subPath.
            - {name: config, mountPath: /etc/rollweir, readOnly: true}
            - {name: sockets, mountPath: /run/rollweir}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.inClusterPlugins }}
            # Kubernetes mounts no token over a path that is taken. Sidecars still get theirs.
            - {name: plugin-account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
            - {name: account, mountPath: /run/rollweir-account, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- range $key, $plugin := include "rollweir.plugins" . | fromYaml }}
        {{- if $plugin.socket }}
        - name: {{ $key }}
          image: {{ $plugin.image | default (include "rollweir.image" $) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          {{- with $plugin.command }}
          command: {{ toJson . }}
          {{- end }}
          env:
            - {name: ROLLWEIR_PLUGIN_SOCKET, value: {{ $plugin.socket }}}
            - {name: ROLLWEIR_LOG_LEVEL, value: {{ quote $.Values.log.level }}}
            - {name: ROLLWEIR_LOG_FORMAT, value: {{ quote $.Values.log.format }}}
            {{- with $plugin.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          resources: {{- toYaml ($plugin.resources | default dict) | nindent 12 }}
          securityContext: {{- include "rollweir.sidecarSecurity" (list $ $plugin) | nindent 12 }}
          volumeMounts:
            - {name: sockets, mountPath: /run/rollweir}
            - {name: tmp, mountPath: /tmp}
            {{- with $plugin.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- end }}
        {{- end }}
        {{- with .Values.extraContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ include "rollweir.name" . }}}}
        - {name: sockets, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        {{- if .Values.inClusterPlugins }}
        - {name: plugin-account, emptyDir: {medium: Memory}}
        - name: account
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
