# Written by `make generate`. Do not edit.
groups:
- name: driftgauge-changes
  rules:
  - alert: DriftgaugeChange
    expr: |-
      max without (instance, pod, container, endpoint, service, node) (driftgauge_change_began_timestamp_seconds) * 1000
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or (
        max without (instance, pod, container, endpoint, service, node) (driftgauge_change_began_timestamp_seconds) * 1000
        or max without (instance, pod, container, endpoint, service, node) (last_over_time(driftgauge_change_began_timestamp_seconds[15m])) * 1000
          unless on (namespace, job, model) driftgauge_status
      ) and on (namespace, job, model, change, cause, severity) ALERTS{alertname="DriftgaugeChange", alertstate="firing"}
    for: 30s
    labels: {}
    annotations:
      summary: Something has happened to a model
      description: '{{ $labels.model }}, change {{ $labels.change }}, cause {{ $labels.cause }}{{ with printf "driftgauge_change_info{namespace=%q, job=%q, change=%q}" $labels.namespace $labels.job $labels.change | query }}, since {{ . | first | value | humanizeTimestamp }}: {{ . | first | label "what" }} {{ . | first | label "next_step" }}{{ end }}'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=991183
      dashboard_url: http://localhost:3000/d/driftgauge-model{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}&from={{ printf "%.0f" $value }}&to=now{{ with printf "driftgauge_change_info{namespace=%q, job=%q, change=%q}" $labels.namespace $labels.job $labels.change | query }}{{ with . | first | label "field" }}&var-field={{ . | urlquery }}{{ end }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
- name: driftgauge-drift
  rules:
  - alert: DriftgaugeDataDrift
    expr: |-
      max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="data"})
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or (
        max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="data"})
        or max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (last_over_time(driftgauge_incident_began_timestamp_seconds{kind="data"}[15m]))
          unless on (namespace, job, model) driftgauge_status
      ) and on (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) ALERTS{alertname="DriftgaugeDataDrift", alertstate="firing"}
    for: 30s
    labels:
      severity: info
      scope: incident
    annotations:
      summary: A feature's distribution has moved
      description: '{{ $labels.model }}, incident {{ $labels.incident }}: {{ $labels.what }}, since {{ $value | humanizeTimestamp }}.{{ if eq $labels.provisional "true" }} Thresholds were provisional when it was raised, so it may be a daily or weekly cycle.{{ end }} Ask the feature''s owner what changed upstream at that time.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=493269
      dashboard_url: http://localhost:3000/d/driftgauge-model{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugePredictionDrift
    expr: |-
      max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="prediction"})
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or (
        max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="prediction"})
        or max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (last_over_time(driftgauge_incident_began_timestamp_seconds{kind="prediction"}[15m]))
          unless on (namespace, job, model) driftgauge_status
      ) and on (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) ALERTS{alertname="DriftgaugePredictionDrift", alertstate="firing"}
    for: 30s
    labels:
      severity: info
      scope: incident
    annotations:
      summary: The model's scores or decisions have moved
      description: '{{ $labels.model }}, incident {{ $labels.incident }}: {{ $labels.what }}, since {{ $value | humanizeTimestamp }}.{{ if eq $labels.provisional "true" }} Thresholds were provisional when it was raised, so it may be a daily or weekly cycle.{{ end }} Look for a feature that moved at the same time, or else a release of the model.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=887734
      dashboard_url: http://localhost:3000/d/driftgauge-model{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeDataQuality
    expr: |-
      max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="quality"})
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or (
        max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="quality"})
        or max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (last_over_time(driftgauge_incident_began_timestamp_seconds{kind="quality"}[15m]))
          unless on (namespace, job, model) driftgauge_status
      ) and on (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) ALERTS{alertname="DriftgaugeDataQuality", alertstate="firing"}
    for: 30s
    labels:
      severity: info
      scope: incident
    annotations:
      summary: The feed is broken, or has new categories
      description: '{{ $labels.model }}, incident {{ $labels.incident }}: {{ $labels.what }}, since {{ $value | humanizeTimestamp }}.{{ if eq $labels.provisional "true" }} Thresholds were provisional when it was raised, so it may be a daily or weekly cycle.{{ end }} Ask the feed''s owner what changed at that time, and do not retrain on these events.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=555616
      dashboard_url: http://localhost:3000/d/driftgauge-model{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugePerformanceChanged
    expr: |-
      max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="performance"})
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or (
        max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="performance"})
        or max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (last_over_time(driftgauge_incident_began_timestamp_seconds{kind="performance"}[15m]))
          unless on (namespace, job, model) driftgauge_status
      ) and on (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) ALERTS{alertname="DriftgaugePerformanceChanged", alertstate="firing"}
    for: 30s
    labels:
      severity: info
      scope: incident
    annotations:
      summary: The model does worse, by its labels or by estimate
      description: '{{ $labels.model }}, incident {{ $labels.incident }}: {{ $labels.what }}, since {{ $value | humanizeTimestamp }}.{{ if eq $labels.provisional "true" }} Thresholds were provisional when it was raised, so it may be a daily or weekly cycle.{{ end }} Read the diagnosis: it says whether the inputs or the concept moved.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=372659
      dashboard_url: http://localhost:3000/d/driftgauge-performance{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeConceptDrift
    expr: |-
      max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="concept"})
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or (
        max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="concept"})
        or max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (last_over_time(driftgauge_incident_began_timestamp_seconds{kind="concept"}[15m]))
          unless on (namespace, job, model) driftgauge_status
      ) and on (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) ALERTS{alertname="DriftgaugeConceptDrift", alertstate="firing"}
    for: 30s
    labels:
      severity: info
      scope: incident
    annotations:
      summary: The same inputs now lead to other outcomes
      description: '{{ $labels.model }}, incident {{ $labels.incident }}: {{ $labels.what }}, since {{ $value | humanizeTimestamp }}.{{ if eq $labels.provisional "true" }} Thresholds were provisional when it was raised, so it may be a daily or weekly cycle.{{ end }} Old labels now mislead: plan to retrain on labels from since the change.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=456718
      dashboard_url: http://localhost:3000/d/driftgauge-performance{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeLimitBreached
    expr: |-
      max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="limit"})
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or (
        max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="limit"})
        or max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (last_over_time(driftgauge_incident_began_timestamp_seconds{kind="limit"}[15m]))
          unless on (namespace, job, model) driftgauge_status
      ) and on (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) ALERTS{alertname="DriftgaugeLimitBreached", alertstate="firing"}
    for: 30s
    labels:
      severity: info
      scope: incident
    annotations:
      summary: A figure is past one of the config's limits
      description: '{{ $labels.model }}, incident {{ $labels.incident }}: {{ $labels.what }}, since {{ $value | humanizeTimestamp }}.{{ if eq $labels.provisional "true" }} Thresholds were provisional when it was raised, so it may be a daily or weekly cycle.{{ end }} Tell whoever set the limit, and follow their policy.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=137970
      dashboard_url: http://localhost:3000/d/driftgauge-model{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeFairnessGapChanged
    expr: |-
      max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="fairness", metric!="impact_ratio"})
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or (
        max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="fairness", metric!="impact_ratio"})
        or max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (last_over_time(driftgauge_incident_began_timestamp_seconds{kind="fairness", metric!="impact_ratio"}[15m]))
          unless on (namespace, job, model) driftgauge_status
      ) and on (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) ALERTS{alertname="DriftgaugeFairnessGapChanged", alertstate="firing"}
    for: 30s
    labels:
      severity: info
      scope: incident
    annotations:
      summary: A gap between groups has changed
      description: '{{ $labels.model }}, incident {{ $labels.incident }}: {{ $labels.what }}, since {{ $value | humanizeTimestamp }}.{{ if eq $labels.provisional "true" }} Thresholds were provisional when it was raised, so it may be a daily or weekly cycle.{{ end }} Tell the model''s owner and whoever answers for fair treatment.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=60449
      dashboard_url: http://localhost:3000/d/driftgauge-fairness{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeImpactRatioPastLimit
    expr: |-
      max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="fairness", metric="impact_ratio"})
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or (
        max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (driftgauge_incident_began_timestamp_seconds{kind="fairness", metric="impact_ratio"})
        or max by (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) (last_over_time(driftgauge_incident_began_timestamp_seconds{kind="fairness", metric="impact_ratio"}[15m]))
          unless on (namespace, job, model) driftgauge_status
      ) and on (namespace, job, model, kind, metric, field, group, incident, change, what, direction, provisional) ALERTS{alertname="DriftgaugeImpactRatioPastLimit", alertstate="firing"}
    for: 30s
    labels:
      severity: info
      scope: incident
    annotations:
      summary: A group's impact ratio is past its limit
      description: '{{ $labels.model }}, incident {{ $labels.incident }}: {{ $labels.what }}, since {{ $value | humanizeTimestamp }}.{{ if eq $labels.provisional "true" }} Thresholds were provisional when it was raised, so it may be a daily or weekly cycle.{{ end }} Tell the model''s owner and whoever answers for fair treatment.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=171504
      dashboard_url: http://localhost:3000/d/driftgauge-fairness{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
- name: driftgauge-policy
  rules:
  - alert: DriftgaugePsiHigh
    expr: |-
      max by (namespace, job, model, field) ((driftgauge_psi > 0.25) > driftgauge_psi_noise)
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or (
        max by (namespace, job, model, field) ((driftgauge_psi > 0.25) > driftgauge_psi_noise)
        or max by (namespace, job, model, field) (last_over_time(driftgauge_psi[15m]))
          unless on (namespace, job, model) driftgauge_status
      ) and on (namespace, job, model, field) ALERTS{alertname="DriftgaugePsiHigh", alertstate="firing"}
    for: 30s
    labels:
      severity: info
    annotations:
      summary: A field's PSI is above 0.25 and above its noise level
      description: '{{ $labels.field }} of {{ $labels.model }} has a PSI of {{ $value | printf "%.2f" }} in the newest judged window. This is a policy limit, and opens no incident.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=39168
      dashboard_url: http://localhost:3000/d/driftgauge-model{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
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
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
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
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeModelFailed
    expr: |-
      topk by (namespace, job, model) (1, max by (namespace, job, model, cause) (driftgauge_failure_info)
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or (
        max by (namespace, job, model, cause) (driftgauge_failure_info)
        or max by (namespace, job, model, cause) (last_over_time(driftgauge_failure_info[15m]))
          unless on (namespace, job, model) driftgauge_status
      ) and on (namespace, job, model, cause) ALERTS{alertname="DriftgaugeModelFailed", alertstate="firing"})
      * on (namespace, job, model) group_right (cause, field) (max without (instance, pod, container, endpoint, service, node) (driftgauge_model_info) or on (namespace, job, model) max without (instance, pod, container, endpoint, service, node) (last_over_time(driftgauge_model_info[15m])))
      or on (namespace, job, model) topk by (namespace, job, model) (1, max by (namespace, job, model, cause) (driftgauge_failure_info)
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or (
        max by (namespace, job, model, cause) (driftgauge_failure_info)
        or max by (namespace, job, model, cause) (last_over_time(driftgauge_failure_info[15m]))
          unless on (namespace, job, model) driftgauge_status
      ) and on (namespace, job, model, cause) ALERTS{alertname="DriftgaugeModelFailed", alertstate="firing"})
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: A model cannot run
      description: '{{ $labels.model }} is not being watched: {{ $labels.cause }}'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=819364
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeEditNotInForce
    expr: |-
      topk by (namespace, job, model) (1, max by (namespace, job, model, cause) (driftgauge_pending_edit_info))
      * on (namespace, job, model) group_right (cause, field) (max without (instance, pod, container, endpoint, service, node) (driftgauge_model_info) or on (namespace, job, model) max without (instance, pod, container, endpoint, service, node) (last_over_time(driftgauge_model_info[15m])))
      or on (namespace, job, model) topk by (namespace, job, model) (1, max by (namespace, job, model, cause) (driftgauge_pending_edit_info))
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: An edit of a model's config is not in force
      description: '{{ $labels.model }} runs on as it was: {{ $labels.cause }}'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=328944
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeReloadRefused
    expr: min by (namespace, job) (driftgauge_config_last_reload_successful) == 0
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: The drift monitor refused its new config
      description: A replica of {{ $labels.job }} keeps its old config, and would not start with the new.
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=146285
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeChangesUnpublished
    expr: |-
      topk by (namespace, job, model) (1, max by (namespace, job, model) (driftgauge_unpublished_events) > 0)
      * on (namespace, job, model) group_right (cause, field) (max without (instance, pod, container, endpoint, service, node) (driftgauge_model_info) or on (namespace, job, model) max without (instance, pod, container, endpoint, service, node) (last_over_time(driftgauge_model_info[15m])))
      or on (namespace, job, model) topk by (namespace, job, model) (1, max by (namespace, job, model) (driftgauge_unpublished_events) > 0)
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: Changes are not being published
      description: News of {{ $labels.model }}'s changes has not reached the topic in `publish`.
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=785895
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeSegmentUnwatched
    expr: |-
      topk by (namespace, job, model) (1, max by (namespace, job, model, field) (rate(driftgauge_unsegmented_events_total[1h]))
        / ignoring (field) group_left max by (namespace, job, model) (rate(driftgauge_events_total[1h])) > 0.05)
      * on (namespace, job, model) group_right (cause, field) (max without (instance, pod, container, endpoint, service, node) (driftgauge_model_info) or on (namespace, job, model) max without (instance, pod, container, endpoint, service, node) (last_over_time(driftgauge_model_info[15m])))
      or on (namespace, job, model) topk by (namespace, job, model) (1, max by (namespace, job, model, field) (rate(driftgauge_unsegmented_events_total[1h]))
        / ignoring (field) group_left max by (namespace, job, model) (rate(driftgauge_events_total[1h])) > 0.05)
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Over 5% of a model's events are in no segment
      description: '{{ $value | humanizePercentage }} of the events of {{ $labels.model }} have a value of {{ $labels.field }} that has no model of its own.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=81673
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeModelStale
    expr: |-
      topk by (namespace, job, model) (1, (max by (namespace, job, model) (driftgauge_status{state="stale"}) == 1)
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or (
        (max by (namespace, job, model) (driftgauge_status{state="stale"}) == 1)
        or (max by (namespace, job, model) (last_over_time(driftgauge_status{state="stale"}[15m])) == 1)
          unless on (namespace, job, model) driftgauge_status
      ) and on (namespace, job, model) ALERTS{alertname="DriftgaugeModelStale", alertstate="firing"})
      * on (namespace, job, model) group_right (cause, field) (max without (instance, pod, container, endpoint, service, node) (driftgauge_model_info) or on (namespace, job, model) max without (instance, pod, container, endpoint, service, node) (last_over_time(driftgauge_model_info[15m])))
      or on (namespace, job, model) topk by (namespace, job, model) (1, (max by (namespace, job, model) (driftgauge_status{state="stale"}) == 1)
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1
      or (
        (max by (namespace, job, model) (driftgauge_status{state="stale"}) == 1)
        or (max by (namespace, job, model) (last_over_time(driftgauge_status{state="stale"}[15m])) == 1)
          unless on (namespace, job, model) driftgauge_status
      ) and on (namespace, job, model) ALERTS{alertname="DriftgaugeModelStale", alertstate="firing"})
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: A model's windows are not being judged
      description: '{{ $labels.model }} has had no window judged in time, or its topic is not being read.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=381265
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeLagGrowing
    expr: |-
      topk by (namespace, job, model) (1, max by (namespace, job, model) (min_over_time(driftgauge_consumer_lag[5m]))
        - max by (namespace, job, model) (min_over_time(driftgauge_consumer_lag[5m] offset 10m)) > 1000)
      * on (namespace, job, model) group_right (cause, field) (max without (instance, pod, container, endpoint, service, node) (driftgauge_model_info) or on (namespace, job, model) max without (instance, pod, container, endpoint, service, node) (last_over_time(driftgauge_model_info[15m])))
      or on (namespace, job, model) topk by (namespace, job, model) (1, max by (namespace, job, model) (min_over_time(driftgauge_consumer_lag[5m]))
        - max by (namespace, job, model) (min_over_time(driftgauge_consumer_lag[5m] offset 10m)) > 1000)
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: The drift monitor is falling behind its topic
      description: The lag of {{ $labels.model }} grew by {{ $value | humanize }} offsets in 10 minutes.
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=196735
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeStillCatchingUp
    expr: |-
      topk by (namespace, job, model) (1, max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1)
      * on (namespace, job, model) group_right (cause, field) (max without (instance, pod, container, endpoint, service, node) (driftgauge_model_info) or on (namespace, job, model) max without (instance, pod, container, endpoint, service, node) (last_over_time(driftgauge_model_info[15m])))
      or on (namespace, job, model) topk by (namespace, job, model) (1, max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1)
    for: 2h
    labels:
      severity: warning
    annotations:
      summary: A model has been catching up for two hours
      description: '{{ $labels.model }} is still reading old events, and its new drift alerts are held.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=320178
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeEventsRefused
    expr: |-
      topk by (namespace, job, model) (1, sum by (namespace, job, model) (max by (namespace, job, model, reason) (rate(driftgauge_rejected_events_total[10m])))
        / (sum by (namespace, job, model) (max by (namespace, job, model, reason) (rate(driftgauge_rejected_events_total[10m])))
          + max by (namespace, job, model) (rate(driftgauge_events_total[10m]))) > 0.01)
      * on (namespace, job, model) group_right (cause, field) (max without (instance, pod, container, endpoint, service, node) (driftgauge_model_info) or on (namespace, job, model) max without (instance, pod, container, endpoint, service, node) (last_over_time(driftgauge_model_info[15m])))
      or on (namespace, job, model) topk by (namespace, job, model) (1, sum by (namespace, job, model) (max by (namespace, job, model, reason) (rate(driftgauge_rejected_events_total[10m])))
        / (sum by (namespace, job, model) (max by (namespace, job, model, reason) (rate(driftgauge_rejected_events_total[10m])))
          + max by (namespace, job, model) (rate(driftgauge_events_total[10m]))) > 0.01)
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: Over 1% of a model's records are refused
      description: '{{ $value | humanizePercentage }} of the records of {{ $labels.model }} are refused.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=583062
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeEventsLate
    expr: |-
      topk by (namespace, job, model) (1, max by (namespace, job, model) (rate(driftgauge_late_events_total[1h]))
        / max by (namespace, job, model) (rate(driftgauge_events_total[1h])) > 0.05)
      * on (namespace, job, model) group_right (cause, field) (max without (instance, pod, container, endpoint, service, node) (driftgauge_model_info) or on (namespace, job, model) max without (instance, pod, container, endpoint, service, node) (last_over_time(driftgauge_model_info[15m])))
      or on (namespace, job, model) topk by (namespace, job, model) (1, max by (namespace, job, model) (rate(driftgauge_late_events_total[1h]))
        / max by (namespace, job, model) (rate(driftgauge_events_total[1h])) > 0.05)
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: Over 5% of a model's events come after their window was judged
      description: '{{ $value | humanizePercentage }} of the events of {{ $labels.model }} are late.'
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=714640
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeOffsetsLost
    expr: |-
      topk by (namespace, job, model) (1, time() - max by (namespace, job, model) (driftgauge_offsets_lost_timestamp_seconds) < 3600)
      * on (namespace, job, model) group_right (cause, field) (max without (instance, pod, container, endpoint, service, node) (driftgauge_model_info) or on (namespace, job, model) max without (instance, pod, container, endpoint, service, node) (last_over_time(driftgauge_model_info[15m])))
      or on (namespace, job, model) topk by (namespace, job, model) (1, time() - max by (namespace, job, model) (driftgauge_offsets_lost_timestamp_seconds) < 3600)
    for: 1m
    labels:
      severity: warning
    annotations:
      summary: Kafka deleted records before they were read
      description: A loss of {{ $labels.model }}'s records was found {{ $value | humanizeDuration }} ago.
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=535860
      dashboard_url: http://localhost:3000/d/driftgauge-pipeline{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
  - alert: DriftgaugeLabelsOverdue
    expr: |-
      topk by (namespace, job, model) (1, max by (namespace, job, model) (driftgauge_labels_overdue) == 1
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1)
      * on (namespace, job, model) group_right (cause, field) (max without (instance, pod, container, endpoint, service, node) (driftgauge_model_info) or on (namespace, job, model) max without (instance, pod, container, endpoint, service, node) (last_over_time(driftgauge_model_info[15m])))
      or on (namespace, job, model) topk by (namespace, job, model) (1, max by (namespace, job, model) (driftgauge_labels_overdue) == 1
        unless on (namespace, job, model) max by (namespace, job, model) (driftgauge_status{state="catching_up"}) == 1)
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: A model's labels have stopped coming
      description: Decisions of {{ $labels.model }} are past their wait with no labels, so its performance and concept are not being judged.
      runbook_url: http://localhost:3000/d/driftgauge-runbooks?viewPanel=659124
      dashboard_url: http://localhost:3000/d/driftgauge-performance{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}
      page_url: http://localhost:19837/#{{ with $labels.model }}model={{ . | urlquery }}{{ end }}{{ with $labels.change }}&change={{ . | urlquery }}{{ end }}{{ with $labels.incident }}&incident={{ . | urlquery }}{{ end }}
