# The fixture for `rollweir plugin check --fixture smi.yaml -- rollweir-plugin-ingress`.
router: smi
config: {}
stableService: app-stable
canaryService: app-canary
