{{- with .Values.webDashboard }}
{{- if .enabled }}
{{- $name := printf "%s-web" (include "rollweir.name" $) }}
{{- $namespace := quote $.Release.Namespace }}
{{- /* Its own name, so that nothing which selects the controller's pods selects it. */}}
{{- $selector := dict "app.kubernetes.io/name" (printf "%s-web" (include "rollweir.app" $)) "app.kubernetes.io/instance" $.Release.Name }}
{{- $labels := merge (deepCopy $selector) (include "rollweir.labels" $ | fromYaml) }}
{{- $isProxied := eq (.auth | default "token") "proxy" }}
{{- $list := list "list" "watch" }}
{{- $reading := list
  (dict "apiGroups" (list "argoproj.io") "resources" (list "rollouts" "analysisruns" "experiments") "verbs" (list "get" "list" "watch"))
  (dict "apiGroups" (list "apps") "resources" (list "replicasets") "verbs" $list)
  (dict "apiGroups" (list "") "resources" (list "pods" "events") "verbs" $list) }}
{{- $lease := list "argo-rollouts-controller-lock" $.Values.instanceId | compact | join "-" }}
{{- $reports := list
  (dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "resourceNames" (list $lease) "verbs" (list "get"))
  (dict "apiGroups" (list "") "resources" (list "pods/proxy") "verbs" (list "get")) }}
{{- $roles := list (list (ternary "Role" "ClusterRole" $.Values.namespaced) $name $reading) (list "Role" (print $name "-reports") $reports) }}
{{- if $isProxied }}
  {{- $viewers := list (dict "apiGroups" (list "authorization.k8s.io") "resources" (list "subjectaccessreviews") "verbs" (list "create")) }}
  {{- if .allowActions }}
    {{- $viewers = append $viewers (dict "apiGroups" (list "") "resources" (list "users" "groups") "verbs" (list "impersonate")) }}
  {{- end }}
  {{- $roles = append $roles (list "ClusterRole" (printf "%s-viewers-%s" $name $.Release.Namespace) $viewers) }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ $name }}, namespace: {{ $namespace }}, labels: {{ toJson $labels }}}
{{- range $roles }}
{{- $kind := first . }}
{{- $metadata := dict "name" (index . 1) "labels" $labels }}
{{- if eq $kind "Role" }}{{ $_ := set $metadata "namespace" $.Release.Namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules: {{- last . | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $metadata.name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ $namespace }}}
{{- end }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ $name }}, namespace: {{ $namespace }}, labels: {{ toJson $labels }}}
spec:
  selector: {{ toJson $selector }}
  ports:
    - {name: web, port: 3100, targetPort: {{ .targetPort | default "web" }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}, namespace: {{ $namespace }}, labels: {{ toJson $labels }}}
spec:
  selector: {matchLabels: {{ toJson $selector }}}
  template:
    metadata: {labels: {{ toJson $labels }}}
    spec:
      serviceAccountName: {{ $name }}
      securityContext: {{- toYaml $.Values.podSecurityContext | nindent 8 }}
      {{- with include "rollweir.unlessEmpty" (pick $.Values "imagePullSecrets" "nodeSelector" "tolerations") }}{{ nindent 6 . }}{{ end }}
      containers:
        - name: dashboard
          image: {{ include "rollweir.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [kubectl-rollweir, dashboard]
          args:
            - --listen=0.0.0.0
            - --auth={{ .auth | default "token" }}
            - --controller-namespace={{ $.Release.Namespace }}
            {{- $flags := dict "root-path" .rootPath "qps" .qps "burst" .burst "instance-id" $.Values.instanceId "namespace" (ternary $.Release.Namespace "" $.Values.namespaced) }}
            {{- if $isProxied }}
              {{- $_ := set $flags "user-header" ((.proxy).userHeader | default "X-Forwarded-User") }}
              {{- $_ := set $flags "groups-header" (.proxy).groupsHeader }}
              {{- range (.proxy).trusted | default (list "127.0.0.1/32") }}
            - {{ print "--trusted-proxy=" . | quote }}
              {{- end }}
            {{- end }}
            {{- range $flag, $value := $flags }}
              {{- with $value }}
            - {{ printf "--%s=%v" $flag . | quote }}
              {{- end }}
            {{- end }}
            {{- range .hosts }}
            - {{ print "--host=" . | quote }}
            {{- end }}
            {{- if .allowActions }}
            - --allow-actions
            {{- end }}
          ports:
            - {name: web, containerPort: 3100}
          readinessProbe:
            httpGet: {path: /healthz, port: web}
            timeoutSeconds: 4
          resources: {{- toYaml (.resources | default dict) | nindent 12 }}
          securityContext: {{- toYaml $.Values.securityContext | nindent 12 }}
        {{- with .extraContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
{{- end }}
