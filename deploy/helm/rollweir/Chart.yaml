apiVersion: v2
name: rollweir
description: A progressive-delivery controller that runs Argo Rollouts' resources under one API budget
type: application
version: 0.1.0
appVersion: 0.1.0
