# Written by `make generate`. Do not edit.
groups:
- name: driftgauge-drift
  rules:
  - alert: DriftgaugeDataDrift
    expr: |-
      max by (namespace, job, model, kind, metric, field, group) (driftgauge_alert_active{kind="data"}) == 1
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or
      max by (namespace, job, model, kind, metric, field, group) (last_over_time(driftgauge_alert_active{kind="data"}[15m])) == 1
        and on (namespace, job, model, kind, metric, field, group) ALERTS{alertname="DriftgaugeDataDrift", alertstate="firing"}
        unless on (namespace, job, model, kind, metric, field, group) max by (namespace, job, model, kind, metric, field, group) (driftgauge_alert_active{kind="data"}) == 0
    for: 30s
    labels:
      severity: warning
    annotations:
      summary: A feature's distribution has moved
      description: '{{ $labels.model }} has an open alert on {{ $labels.metric }}{{ with $labels.field }} of {{ . }}{{ end }}{{ with $labels.group }} for {{ . }}{{ end }}. Ask the feature''s owner what changed upstream at that time.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=493269
      dashboard_url: http://localhost:3000/d/driftgauge-model{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
  - alert: DriftgaugePredictionDrift
    expr: |-
      max by (namespace, job, model, kind, metric, field, group) (driftgauge_alert_active{kind="prediction"}) == 1
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or
      max by (namespace, job, model, kind, metric, field, group) (last_over_time(driftgauge_alert_active{kind="prediction"}[15m])) == 1
        and on (namespace, job, model, kind, metric, field, group) ALERTS{alertname="DriftgaugePredictionDrift", alertstate="firing"}
        unless on (namespace, job, model, kind, metric, field, group) max by (namespace, job, model, kind, metric, field, group) (driftgauge_alert_active{kind="prediction"}) == 0
    for: 30s
    labels:
      severity: critical
    annotations:
      summary: The model's scores or decisions have moved
      description: '{{ $labels.model }} has an open alert on {{ $labels.metric }}{{ with $labels.field }} of {{ . }}{{ end }}{{ with $labels.group }} for {{ . }}{{ end }}. Look for a feature that moved at the same time, or else a release of the model.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=887734
      dashboard_url: http://localhost:3000/d/driftgauge-model{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeQualityDrift
    expr: |-
      max by (namespace, job, model, kind, metric, field, group) (driftgauge_alert_active{kind="quality"}) == 1
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or
      max by (namespace, job, model, kind, metric, field, group) (last_over_time(driftgauge_alert_active{kind="quality"}[15m])) == 1
        and on (namespace, job, model, kind, metric, field, group) ALERTS{alertname="DriftgaugeQualityDrift", alertstate="firing"}
        unless on (namespace, job, model, kind, metric, field, group) max by (namespace, job, model, kind, metric, field, group) (driftgauge_alert_active{kind="quality"}) == 0
    for: 30s
    labels:
      severity: warning
    annotations:
      summary: Values are missing, invalid or in new categories
      description: '{{ $labels.model }} has an open alert on {{ $labels.metric }}{{ with $labels.field }} of {{ . }}{{ end }}{{ with $labels.group }} for {{ . }}{{ end }}. Ask the field''s owner why values are missing or spelt anew.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=146368
      dashboard_url: http://localhost:3000/d/driftgauge-model{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeFairnessDrift
    expr: |-
      max by (namespace, job, model, kind, metric, field, group) (driftgauge_alert_active{kind="fairness"}) == 1
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or
      max by (namespace, job, model, kind, metric, field, group) (last_over_time(driftgauge_alert_active{kind="fairness"}[15m])) == 1
        and on (namespace, job, model, kind, metric, field, group) ALERTS{alertname="DriftgaugeFairnessDrift", alertstate="firing"}
        unless on (namespace, job, model, kind, metric, field, group) max by (namespace, job, model, kind, metric, field, group) (driftgauge_alert_active{kind="fairness"}) == 0
    for: 30s
    labels:
      severity: critical
    annotations:
      summary: A gap between groups has changed, or an impact ratio is past its limit
      description: '{{ $labels.model }} has an open alert on {{ $labels.metric }}{{ with $labels.field }} of {{ . }}{{ end }}{{ with $labels.group }} for {{ . }}{{ end }}. Tell the model''s owner and whoever answers for fair treatment.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=843193
      dashboard_url: http://localhost:3000/d/driftgauge-model{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
  - alert: DriftgaugePerformanceDrift
    expr: |-
      max by (namespace, job, model, kind, metric, field, group) (driftgauge_alert_active{kind="performance"}) == 1
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or
      max by (namespace, job, model, kind, metric, field, group) (last_over_time(driftgauge_alert_active{kind="performance"}[15m])) == 1
        and on (namespace, job, model, kind, metric, field, group) ALERTS{alertname="DriftgaugePerformanceDrift", alertstate="firing"}
        unless on (namespace, job, model, kind, metric, field, group) max by (namespace, job, model, kind, metric, field, group) (driftgauge_alert_active{kind="performance"}) == 0
    for: 30s
    labels:
      severity: warning
    annotations:
      summary: The model does worse on its labels
      description: '{{ $labels.model }} has an open alert on {{ $labels.metric }}{{ with $labels.field }} of {{ . }}{{ end }}{{ with $labels.group }} for {{ . }}{{ end }}. Read the diagnosis: it says whether the inputs or the concept moved.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=749743
      dashboard_url: http://localhost:3000/d/driftgauge-model{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeConceptDrift
    expr: |-
      max by (namespace, job, model, kind, metric, field, group) (driftgauge_alert_active{kind="concept"}) == 1
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or
      max by (namespace, job, model, kind, metric, field, group) (last_over_time(driftgauge_alert_active{kind="concept"}[15m])) == 1
        and on (namespace, job, model, kind, metric, field, group) ALERTS{alertname="DriftgaugeConceptDrift", alertstate="firing"}
        unless on (namespace, job, model, kind, metric, field, group) max by (namespace, job, model, kind, metric, field, group) (driftgauge_alert_active{kind="concept"}) == 0
    for: 30s
    labels:
      severity: critical
    annotations:
      summary: The same inputs now lead to other outcomes
      description: '{{ $labels.model }} has an open alert on {{ $labels.metric }}{{ with $labels.field }} of {{ . }}{{ end }}{{ with $labels.group }} for {{ . }}{{ end }}. Old labels now mislead: plan to retrain on labels from since the change.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=456718
      dashboard_url: http://localhost:3000/d/driftgauge-model{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
- name: driftgauge-health
  rules:
  - alert: DriftgaugeDown
    expr: max by (namespace, job) (up{job="driftgauge"}) == 0 or absent(up{job="driftgauge"})
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: The drift monitor is down
      description: No replica of {{ $labels.job }} answers Prometheus, so no model is being watched.
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=527841
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeStoreDown
    expr: max by (namespace, job) (driftgauge_store_up) == 0
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: The drift monitor cannot read its store
      description: No replica of {{ $labels.job }} can read the store, so no model's figures are served.
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=445300
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeModelStale
    expr: max by (namespace, job, model) (driftgauge_status{state="stale"}) == 1
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: A model's windows are not being judged
      description: '{{ $labels.model }} has had no window judged in time, or its topic is not being read.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=381265
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeLagGrowing
    expr: |-
      max by (namespace, job, model) (min_over_time(driftgauge_consumer_lag[5m]))
        - max by (namespace, job, model) (min_over_time(driftgauge_consumer_lag[5m] offset 10m)) > 1000
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: The drift monitor is falling behind its topic
      description: The lag of {{ $labels.model }} grew by {{ $value | humanize }} offsets in 10 minutes.
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=196735
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeStillCatchingUp
    expr: max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
    for: 2h
    labels:
      severity: warning
    annotations:
      summary: A model has been catching up for two hours
      description: '{{ $labels.model }} is still reading old events, and its new drift alerts are held.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=320178
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeEventsRefused
    expr: |-
      sum by (namespace, job, model) (max by (namespace, job, model, reason) (rate(driftgauge_rejected_events_total[10m])))
        / (sum by (namespace, job, model) (max by (namespace, job, model, reason) (rate(driftgauge_rejected_events_total[10m])))
          + max by (namespace, job, model) (rate(driftgauge_events_total[10m]))) > 0.01
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: Over 1% of a model's records are refused
      description: '{{ $value | humanizePercentage }} of the records of {{ $labels.model }} are refused.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=583062
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeEventsLate
    expr: |-
      max by (namespace, job, model) (rate(driftgauge_late_events_total[10m]))
        / max by (namespace, job, model) (rate(driftgauge_events_total[10m])) > 0.05
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Over 5% of a model's events come after their window was judged
      description: '{{ $value | humanizePercentage }} of the events of {{ $labels.model }} are late.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=714640
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeOffsetsLost
    expr: max by (namespace, job, model) (increase(driftgauge_lost_offsets_total[1h])) > 0
    for: 1m
    labels:
      severity: warning
    annotations:
      summary: Kafka deleted records before they were read
      description: About {{ $value | humanize }} offsets of {{ $labels.model }} were lost in an hour.
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=535860
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
