{{- /*
Deleting a CRD deletes every Rollout, so unless `crds.install` is `always`, one that exists is never rendered.

They are not in crds/, because Helm 4 and Argo CD apply that folder over whatever is there.
*/ -}}
{{- $mode := (.Values.crds).install | default "missing" -}}
{{- $apis := .Capabilities.APIVersions -}}
{{- /* Helm and Argo CD list the cluster's kinds. A bare `helm template` lists none, and so cannot tell what is missing. */ -}}
{{- $lacksRollouts := and ($apis.Has "apps/v1/Deployment") (not ($apis.Has "argoproj.io/v1alpha1/Rollout")) -}}
{{- if or (eq $mode "always") (and (eq $mode "missing") $lacksRollouts) -}}

{{- $annotations := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" -}}
{{- /*
Where Helm itself installs, and so can look things up, they are hooks. A hook is no part of the release, so no later
upgrade, rollback or uninstall touches it. Argo CD would delete a hook to make it anew, and is told to skip any that it meets.
*/ -}}
{{- if and (eq $mode "missing") (lookup "v1" "Namespace" "" "kube-system") -}}
  {{- $_ := set $annotations "helm.sh/hook" "pre-install,pre-upgrade" -}}
  {{- $_ := set $annotations "argocd.argoproj.io/hook" "Skip" -}}
{{- end -}}

{{- range .Files.Get "files/crds.yaml" | splitList "\n---" -}}
  {{- $crd := fromYaml . -}}
  {{- $served := $apis.Has (printf "argoproj.io/v1alpha1/%s" $crd.spec.names.kind) -}}
  {{- if or (eq $mode "always") (not (or $served (lookup $crd.apiVersion $crd.kind "" $crd.metadata.name))) -}}
    {{- $_ := set $crd.metadata "annotations" $annotations }}
---
{{ toYaml $crd }}
  {{- end -}}
{{- end -}}
{{- end }}
