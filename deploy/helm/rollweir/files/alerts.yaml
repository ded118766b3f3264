# Prometheus rules. Under the Prometheus Operator, this is the `spec` of a PrometheusRule.
groups:
  - name: rollweir
    rules:
      - alert: RollweirNoLeader
        expr: sum by (job) (rollweir_leader) == 0 or absent(rollweir_leader)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Rollweir pod holds the Lease, so no release moves and no abort takes effect.
      - alert: RollweirPluginDown
        expr: rollweir_plugin_up == 0 and on (job, instance) rollweir_leader == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The plugin {{ $labels.plugin }} has no session, so its Rollouts cannot move traffic.
      - alert: RollweirPluginRestarting
        expr: increase(rollweir_plugin_restarts_total[15m]) > 3
        labels: {severity: warning}
        annotations:
          summary: The plugin {{ $labels.plugin }} keeps crashing or hanging.
      - alert: RollweirBudgetExhausted
        expr: rollweir_budget_limited == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.process }} has been waiting for budget for 15 minutes. Raise {{ $labels.key }}."
      - alert: RollweirThrottled
        expr: rollweir_budget_effective_qps < 0.9 * rollweir_budget_qps
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The API server keeps answering 429, so Rollweir runs below its budget.
      - alert: RollweirConfigRefused
        expr: rollweir_config_refused == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The config file is bad. An older one stays in force, and a restarted pod will not start.
      - alert: RollweirMeasurementsLate
        expr: histogram_quantile(0.99, sum by (job, le) (rate(rollweir_measurement_lateness_seconds_bucket[10m]))) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Analysis measurements start over 5 seconds late.
      # A wait for budget has its alert above, pods get longer to start below, and a release gate holds on purpose.
      - alert: RolloutStuck
        expr: >-
          rollout_info{phase=~"InvalidSpec|Timeout|Error"} == 1
          or rollweir_rollout_waiting{reason!~"ApiBudget|PluginBudget|PodsUnavailable|Release.*"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $namespace := or $labels.exported_namespace $labels.namespace -}}
            {{ $namespace }}/{{ $labels.name }} is stuck: {{ or $labels.reason $labels.phase }}.
            Run: kubectl rollweir explain {{ $labels.name }} -n {{ $namespace }}
      - alert: RollweirReleasesHalted
        expr: max by (limit) (rollweir_release_limit_halted) == 1
        labels: {severity: warning}
        annotations:
          summary: >-
            Too many updates have aborted, and the limit {{ $labels.limit }} starts no more.
            Run: kubectl rollweir gates
      - alert: RolloutLacksPods
        expr: rollweir_rollout_waiting{reason="PodsUnavailable"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $namespace := or $labels.exported_namespace $labels.namespace -}}
            {{ $namespace }}/{{ $labels.name }} has lacked available pods for 15 minutes.
            Run: kubectl rollweir explain {{ $labels.name }} -n {{ $namespace }}
