route:
  receiver: on-call
  # Each change is a notification of its own. A model's health alerts go together.
  group_by: [namespace, job, model, change]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h
  routes:
    - matchers: [scope="incident"]
      receiver: nobody
    - matchers: [severity="info"]
      receiver: notices
    # A change often starts as a warning, and pages only once it does harm.
    - matchers: [alertname="DriftgaugeChange", severity="warning"]
      receiver: notices
    # Route by a model's alerts.labels here, as in: {matchers: [team="risk"], receiver: risk}

receivers:
  # As it stands, alerts show on Alertmanager's page and go nowhere else.
  # Add webhook_configs, slack_configs, pagerduty_configs or email_configs here.
  - name: on-call
  # For the record, as a policy may ask: nobody need wake for these.
  - name: notices
  # The incidents within a change show on Alertmanager's page, and are sent nowhere.
  - name: nobody
