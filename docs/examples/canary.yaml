# A canary that needs no router: the Service spreads requests over all five pods, so one new pod gets about a fifth.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: web
spec:
  replicas: 5
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: nginx:1.27
          ports:
            - {name: http, containerPort: 80}
          readinessProbe:
            httpGet: {path: /, port: http}
  strategy:
    canary:
      steps:
        - setWeight: 20
        - pause: {}              # until somebody promotes it
        - setWeight: 60
        - pause: {duration: 5s}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports:
    - {name: http, port: 8080, targetPort: http}
