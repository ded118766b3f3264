apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollweir-aggregate-to-view
  labels:
    app.kubernetes.io/name: rollweir
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [argoproj.io]
    resources: [rollouts, rollouts/scale, experiments, analysisruns, analysistemplates, clusteranalysistemplates]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollweir-aggregate-to-edit
  labels:
    app.kubernetes.io/name: rollweir
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [argoproj.io]
    resources: [rollouts, rollouts/scale, rollouts/status, experiments, analysisruns, analysistemplates, clusteranalysistemplates]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollweir-aggregate-to-admin
  labels:
    app.kubernetes.io/name: rollweir
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [argoproj.io]
    resources: [rollouts, rollouts/scale, rollouts/status, experiments, analysisruns, analysistemplates, clusteranalysistemplates]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
