apiVersion: v1
kind: ServiceAccount
metadata:
  name: rollweir
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollweir
rules:
  # The namespaced component removes these first two rules by their position.
  # To learn whether a gateway can mirror requests.
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses]
    verbs: [list, watch]
  # A plugin whose CRDs are absent waits for them.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [get, list, watch, patch]
  - apiGroups: [argoproj.io]
    resources: [rollouts/status]
    verbs: [patch]
  - apiGroups: [argoproj.io]
    resources: [analysisruns, experiments]
    verbs: [get, list, watch, create, patch, delete]
  # Some clusters ask for this before an object may be made the owner of another.
  - apiGroups: [argoproj.io]
    resources: [rollouts/finalizers, analysisruns/finalizers, experiments/finalizers]
    verbs: [update]
  - apiGroups: [argoproj.io]
    resources: [analysistemplates, clusteranalysistemplates]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get, list, watch, create, patch, delete]
  # workloadRef, and its scaleDown.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [podtemplates]
    verbs: [get, list, watch]
  # Experiments create and delete their own.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, patch, delete]
  # Ephemeral metadata and restarts.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [pods/eviction, events]
    verbs: [create]
  # Analysis arguments, read one at a time by name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, grpcroutes, tcproutes, tlsroutes]
    verbs: [get, list, watch, patch]
  - apiGroups: [networking.istio.io]
    resources: [virtualservices, destinationrules]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rollweir
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rollweir}
subjects:
  - {kind: ServiceAccount, name: rollweir}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollweir-leader
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  # With --instance-id, add the Lease's name with "-<id>" appended.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [argo-rollouts-controller-lock]
    verbs: [get, update]
  # Freezes and brakes. With --instance-id, this name too has "-<id>" appended.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [rollweir-releases]
    verbs: [list, watch, create, patch]
  # Read once, for the list of Argo's plugins.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [argo-rollouts-config]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    resourceNames: [argo-rollouts-notification-configmap, argo-rollouts-notification-secret]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollweir-leader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rollweir-leader}
subjects:
  - {kind: ServiceAccount, name: rollweir}
