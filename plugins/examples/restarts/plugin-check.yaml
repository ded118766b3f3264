# The fixture for `rollweir plugin check -- .venv/bin/python restarts.py`.
metric: example.com/restarts
config: {selector: app=check}
objects:
  - apiVersion: v1
    kind: Pod
    metadata: {name: check, labels: {app: check}}
    spec:
      containers: [{name: app, image: registry.k8s.io/pause:3.10}]
