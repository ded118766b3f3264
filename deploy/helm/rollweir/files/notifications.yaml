# The stock triggers and templates. The chart's `notifications.configmap.create` installs them. Without the chart, add
# your services to a copy, and apply it in the controller's namespace.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argo-rollouts-notification-configmap
data:
  trigger.on-rollout-updated: |
    - send: [rollout-updated]
  template.rollout-updated: |
    message: '{{with .rollout.metadata.namespace}}{{.}}/{{end}}{{.rollout.metadata.name}} has begun to release revision {{dig "metadata" "annotations" "rollout.argoproj.io/revision" "?" .rollout}}.'
    email:
      subject: '{{.rollout.metadata.name}}: release begun'
    slack:
      attachments: >-
        [{"color": "#439fe0", "fields": [{{range $i, $it := .rollout.spec.template.spec.containers}}{{if $i}},{{end}}
        {"title": {{toJson $it.name}}, "value": {{toJson $it.image}}}{{end}}]}]
  trigger.on-rollout-step-completed: |
    - send: [rollout-step-completed]
  template.rollout-step-completed: |
    message: '{{with .rollout.metadata.namespace}}{{.}}/{{end}}{{.rollout.metadata.name}} is past step {{add1 .rollout.status.currentStepIndex}} of {{.rollout.spec.strategy.canary.steps | default list | len}}.'
    email:
      subject: '{{.rollout.metadata.name}}: step done'
    slack:
      attachments: >-
        [{"color": "#439fe0", "fields": [{{range $i, $it := .rollout.spec.template.spec.containers}}{{if $i}},{{end}}
        {"title": {{toJson $it.name}}, "value": {{toJson $it.image}}}{{end}}]}]
  trigger.on-rollout-paused: |
    - send: [rollout-paused]
  template.rollout-paused: |
    message: '{{with .rollout.metadata.namespace}}{{.}}/{{end}}{{.rollout.metadata.name}} is paused{{range .rollout.status.pauseConditions}} ({{.reason}}){{end}}.'
    email:
      subject: '{{.rollout.metadata.name}}: paused'
    slack:
      attachments: >-
        [{"color": "warning", "fields": [{{range $i, $it := .rollout.spec.template.spec.containers}}{{if $i}},{{end}}
        {"title": {{toJson $it.name}}, "value": {{toJson $it.image}}}{{end}}]}]
  trigger.on-rollout-completed: |
    - send: [rollout-completed]
  template.rollout-completed: |
    message: '{{with .rollout.metadata.namespace}}{{.}}/{{end}}{{.rollout.metadata.name}} has released revision {{dig "metadata" "annotations" "rollout.argoproj.io/revision" "?" .rollout}}.'
    email:
      subject: '{{.rollout.metadata.name}}: released'
    slack:
      attachments: >-
        [{"color": "good", "fields": [{{range $i, $it := .rollout.spec.template.spec.containers}}{{if $i}},{{end}}
        {"title": {{toJson $it.name}}, "value": {{toJson $it.image}}}{{end}}]}]
  trigger.on-rollout-aborted: |
    - send: [rollout-aborted]
  template.rollout-aborted: |
    message: '{{with .rollout.metadata.namespace}}{{.}}/{{end}}{{.rollout.metadata.name}} is going back to its stable revision.{{with .event}} {{.message}}.{{end}}'
    email:
      subject: '{{.rollout.metadata.name}}: aborted'
    slack:
      attachments: >-
        [{"color": "danger", "fields": [{{range $i, $it := .rollout.spec.template.spec.containers}}{{if $i}},{{end}}
        {"title": {{toJson $it.name}}, "value": {{toJson $it.image}}}{{end}}]}]
  trigger.on-rollout-rolled-back: |
    - send: [rollout-rolled-back]
  template.rollout-rolled-back: |
    message: '{{with .rollout.metadata.namespace}}{{.}}/{{end}}{{.rollout.metadata.name}} is being rolled back, as revision {{dig "metadata" "annotations" "rollout.argoproj.io/revision" "?" .rollout}}.'
    email:
      subject: '{{.rollout.metadata.name}}: rolled back'
    slack:
      attachments: >-
        [{"color": "warning", "fields": [{{range $i, $it := .rollout.spec.template.spec.containers}}{{if $i}},{{end}}
        {"title": {{toJson $it.name}}, "value": {{toJson $it.image}}}{{end}}]}]
  trigger.on-rollout-stuck: |
    - send: [rollout-stuck]
  template.rollout-stuck: |
    message: '{{with .rollout.metadata.namespace}}{{.}}/{{end}}{{.rollout.metadata.name}} is stuck{{range .rollout.status.conditions}}{{if eq .type "Waiting"}} since {{.lastTransitionTime}}: {{.message}}{{end}}{{end}}.'
    email:
      subject: '{{.rollout.metadata.name}}: stuck'
    slack:
      attachments: >-
        [{"color": "danger", "fields": [{{range $i, $it := .rollout.spec.template.spec.containers}}{{if $i}},{{end}}
        {"title": {{toJson $it.name}}, "value": {{toJson $it.image}}}{{end}}]}]
  trigger.on-analysis-run-running: |
    - send: [analysis-run-running]
  template.analysis-run-running: |
    message: '{{with .rollout.metadata.namespace}}{{.}}/{{end}}{{.rollout.metadata.name}} is being analysed.'
    email:
      subject: '{{.rollout.metadata.name}}: analysis begun'
    slack:
      attachments: >-
        [{"color": "#439fe0", "fields": [{{range $i, $it := .rollout.spec.template.spec.containers}}{{if $i}},{{end}}
        {"title": {{toJson $it.name}}, "value": {{toJson $it.image}}}{{end}}]}]
  trigger.on-analysis-run-failed: |
    - send: [analysis-run-failed]
  template.analysis-run-failed: |
    message: '{{with .rollout.metadata.namespace}}{{.}}/{{end}}{{.rollout.metadata.name}} has failed its analysis.{{with .event}} {{.message}}.{{end}}'
    email:
      subject: '{{.rollout.metadata.name}}: analysis failed'
    slack:
      attachments: >-
        [{"color": "danger", "fields": [{{range $i, $it := .rollout.spec.template.spec.containers}}{{if $i}},{{end}}
        {"title": {{toJson $it.name}}, "value": {{toJson $it.image}}}{{end}}]}]
  trigger.on-analysis-run-error: |
    - send: [analysis-run-error]
  template.analysis-run-error: |
    message: '{{with .rollout.metadata.namespace}}{{.}}/{{end}}{{.rollout.metadata.name}} could not be analysed.{{with .event}} {{.message}}.{{end}}'
    email:
      subject: '{{.rollout.metadata.name}}: analysis broken'
    slack:
      attachments: >-
        [{"color": "danger", "fields": [{{range $i, $it := .rollout.spec.template.spec.containers}}{{if $i}},{{end}}
        {"title": {{toJson $it.name}}, "value": {{toJson $it.image}}}{{end}}]}]
  trigger.on-scaling-replica-set: |
    - send: [scaling-replicaset]
  template.scaling-replicaset: |
    message: '{{with .rollout.metadata.namespace}}{{.}}/{{end}}{{.rollout.metadata.name}} is scaling.{{with .event}} {{.message}}.{{end}}'
    email:
      subject: '{{.rollout.metadata.name}}: scaling'
    slack:
      attachments: >-
        [{"color": "#439fe0", "fields": [{{range $i, $it := .rollout.spec.template.spec.containers}}{{if $i}},{{end}}
        {"title": {{toJson $it.name}}, "value": {{toJson $it.image}}}{{end}}]}]
