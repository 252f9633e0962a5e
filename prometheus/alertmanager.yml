route:
  receiver: on-call
  # By model, not by alert or field: one upstream change to twelve features is one notification.
  group_by: [namespace, job, model]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h
  routes:
    - matchers: [severity="info"]
      receiver: notices

receivers:
  # As it stands, alerts show on Alertmanager's page and go nowhere else.
  # Add webhook_configs, slack_configs, pagerduty_configs or email_configs here.
  - name: on-call
  # For the record, as a policy may ask: nobody need wake for these.
  - name: notices
