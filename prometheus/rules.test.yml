# Written by `make generate`. Do not edit.
rule_files:
- rules.yml
evaluation_interval: 1m
tests:
- name: 'DriftgaugeChange fires: an alert is raised'
  interval: 1m
  input_series:
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: _x20 60x20
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: _x20 60x20
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeChange", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeChange fires: it was raised before the first scrape'
  interval: 1m
  input_series:
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: 60x40
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeChange", alertstate="firing"}) or vector(0)
    eval_time: 2m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeChange fires: it is still open after catching up'
  interval: 1m
  input_series:
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: 60x40
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x20 0x20
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x20 0x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeChange", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeChange fires: a backlog does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: 60x40
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 1x30
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 1x30
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeChange", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeChange fires: a restart does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: 60x24 stale
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: 60x24 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x24 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x24 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeChange", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeChange fires: one follows another'
  interval: 1m
  input_series:
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: 60x24 stale
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: 60x24 stale
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", change="1", cause="inputs", severity="critical", team="risk"}
    values: _x25 90x15
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", change="1", cause="inputs", severity="critical", team="risk"}
    values: _x25 90x15
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeChange", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeChange is quiet: no alert is open'
  interval: 1m
  input_series:
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeChange", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeChange is quiet: it has cleared'
  interval: 1m
  input_series:
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: 60x28 stale
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: 60x28 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeChange", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeChange is quiet: it was found while catching up'
  interval: 1m
  input_series:
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: _x10 60x30
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: _x10 60x30
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x40
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeChange", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeChange is quiet: its model was removed'
  interval: 1m
  input_series:
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: 60x10 stale
  - series: driftgauge_change_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", change="1", cause="inputs", severity="warning", team="risk"}
    values: 60x10 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeChange", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeChange is quiet: it is of another kind'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", change="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", change="1"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeChange", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeDataDrift fires: an alert is raised'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="data", metric="psi", incident="1"}
    values: _x20 60x20
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="data", metric="psi", incident="1"}
    values: _x20 60x20
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeDataDrift fires: it was raised before the first scrape'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="data", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="data", metric="psi", incident="1"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataDrift", alertstate="firing"}) or vector(0)
    eval_time: 2m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeDataDrift fires: it is still open after catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="data", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="data", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x20 0x20
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x20 0x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeDataDrift fires: a backlog does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="data", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="data", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 1x30
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 1x30
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeDataDrift fires: a restart does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="data", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="data", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x24 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x24 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeDataDrift fires: one follows another'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="data", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="data", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="data", metric="psi", incident="2"}
    values: _x25 90x15
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="data", metric="psi", incident="2"}
    values: _x25 90x15
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeDataDrift is quiet: no alert is open'
  interval: 1m
  input_series:
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeDataDrift is quiet: it has cleared'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="data", metric="psi", incident="1"}
    values: 60x28 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="data", metric="psi", incident="1"}
    values: 60x28 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeDataDrift is quiet: it was found while catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="data", metric="psi", incident="1"}
    values: _x10 60x30
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="data", metric="psi", incident="1"}
    values: _x10 60x30
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x40
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeDataDrift is quiet: its model was removed'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="data", metric="psi", incident="1"}
    values: 60x10 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="data", metric="psi", incident="1"}
    values: 60x10 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeDataDrift is quiet: it is of another kind'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="other", metric="psi"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="other", metric="psi"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugePredictionDrift fires: an alert is raised'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="prediction", metric="psi", incident="1"}
    values: _x20 60x20
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="prediction", metric="psi", incident="1"}
    values: _x20 60x20
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePredictionDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugePredictionDrift fires: it was raised before the first scrape'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="prediction", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="prediction", metric="psi", incident="1"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePredictionDrift", alertstate="firing"}) or vector(0)
    eval_time: 2m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugePredictionDrift fires: it is still open after catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="prediction", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="prediction", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x20 0x20
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x20 0x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePredictionDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugePredictionDrift fires: a backlog does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="prediction", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="prediction", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 1x30
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 1x30
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePredictionDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugePredictionDrift fires: a restart does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="prediction", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="prediction", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x24 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x24 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePredictionDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugePredictionDrift fires: one follows another'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="prediction", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="prediction", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="prediction", metric="psi", incident="2"}
    values: _x25 90x15
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="prediction", metric="psi", incident="2"}
    values: _x25 90x15
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePredictionDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugePredictionDrift is quiet: no alert is open'
  interval: 1m
  input_series:
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePredictionDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugePredictionDrift is quiet: it has cleared'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="prediction", metric="psi", incident="1"}
    values: 60x28 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="prediction", metric="psi", incident="1"}
    values: 60x28 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePredictionDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugePredictionDrift is quiet: it was found while catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="prediction", metric="psi", incident="1"}
    values: _x10 60x30
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="prediction", metric="psi", incident="1"}
    values: _x10 60x30
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x40
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePredictionDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugePredictionDrift is quiet: its model was removed'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="prediction", metric="psi", incident="1"}
    values: 60x10 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="prediction", metric="psi", incident="1"}
    values: 60x10 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePredictionDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugePredictionDrift is quiet: it is of another kind'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="other", metric="psi"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="other", metric="psi"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePredictionDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeDataQuality fires: an alert is raised'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="quality", metric="psi", incident="1"}
    values: _x20 60x20
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="quality", metric="psi", incident="1"}
    values: _x20 60x20
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataQuality", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeDataQuality fires: it was raised before the first scrape'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="quality", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="quality", metric="psi", incident="1"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataQuality", alertstate="firing"}) or vector(0)
    eval_time: 2m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeDataQuality fires: it is still open after catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="quality", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="quality", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x20 0x20
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x20 0x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataQuality", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeDataQuality fires: a backlog does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="quality", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="quality", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 1x30
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 1x30
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataQuality", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeDataQuality fires: a restart does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="quality", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="quality", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x24 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x24 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataQuality", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeDataQuality fires: one follows another'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="quality", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="quality", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="quality", metric="psi", incident="2"}
    values: _x25 90x15
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="quality", metric="psi", incident="2"}
    values: _x25 90x15
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataQuality", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeDataQuality is quiet: no alert is open'
  interval: 1m
  input_series:
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataQuality", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeDataQuality is quiet: it has cleared'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="quality", metric="psi", incident="1"}
    values: 60x28 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="quality", metric="psi", incident="1"}
    values: 60x28 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataQuality", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeDataQuality is quiet: it was found while catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="quality", metric="psi", incident="1"}
    values: _x10 60x30
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="quality", metric="psi", incident="1"}
    values: _x10 60x30
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x40
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataQuality", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeDataQuality is quiet: its model was removed'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="quality", metric="psi", incident="1"}
    values: 60x10 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="quality", metric="psi", incident="1"}
    values: 60x10 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataQuality", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeDataQuality is quiet: it is of another kind'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="other", metric="psi"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="other", metric="psi"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDataQuality", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugePerformanceChanged fires: an alert is raised'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="performance", metric="psi", incident="1"}
    values: _x20 60x20
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="performance", metric="psi", incident="1"}
    values: _x20 60x20
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePerformanceChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugePerformanceChanged fires: it was raised before the first scrape'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="performance", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="performance", metric="psi", incident="1"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePerformanceChanged", alertstate="firing"}) or vector(0)
    eval_time: 2m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugePerformanceChanged fires: it is still open after catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="performance", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="performance", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x20 0x20
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x20 0x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePerformanceChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugePerformanceChanged fires: a backlog does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="performance", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="performance", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 1x30
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 1x30
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePerformanceChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugePerformanceChanged fires: a restart does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="performance", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="performance", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x24 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x24 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePerformanceChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugePerformanceChanged fires: one follows another'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="performance", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="performance", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="performance", metric="psi", incident="2"}
    values: _x25 90x15
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="performance", metric="psi", incident="2"}
    values: _x25 90x15
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePerformanceChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugePerformanceChanged is quiet: no alert is open'
  interval: 1m
  input_series:
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePerformanceChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugePerformanceChanged is quiet: it has cleared'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="performance", metric="psi", incident="1"}
    values: 60x28 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="performance", metric="psi", incident="1"}
    values: 60x28 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePerformanceChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugePerformanceChanged is quiet: it was found while catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="performance", metric="psi", incident="1"}
    values: _x10 60x30
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="performance", metric="psi", incident="1"}
    values: _x10 60x30
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x40
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePerformanceChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugePerformanceChanged is quiet: its model was removed'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="performance", metric="psi", incident="1"}
    values: 60x10 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="performance", metric="psi", incident="1"}
    values: 60x10 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePerformanceChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugePerformanceChanged is quiet: it is of another kind'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="other", metric="psi"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="other", metric="psi"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePerformanceChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeConceptDrift fires: an alert is raised'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="concept", metric="psi", incident="1"}
    values: _x20 60x20
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="concept", metric="psi", incident="1"}
    values: _x20 60x20
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeConceptDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeConceptDrift fires: it was raised before the first scrape'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="concept", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="concept", metric="psi", incident="1"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeConceptDrift", alertstate="firing"}) or vector(0)
    eval_time: 2m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeConceptDrift fires: it is still open after catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="concept", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="concept", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x20 0x20
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x20 0x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeConceptDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeConceptDrift fires: a backlog does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="concept", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="concept", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 1x30
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 1x30
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeConceptDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeConceptDrift fires: a restart does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="concept", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="concept", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x24 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x24 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeConceptDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeConceptDrift fires: one follows another'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="concept", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="concept", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="concept", metric="psi", incident="2"}
    values: _x25 90x15
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="concept", metric="psi", incident="2"}
    values: _x25 90x15
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeConceptDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeConceptDrift is quiet: no alert is open'
  interval: 1m
  input_series:
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeConceptDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeConceptDrift is quiet: it has cleared'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="concept", metric="psi", incident="1"}
    values: 60x28 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="concept", metric="psi", incident="1"}
    values: 60x28 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeConceptDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeConceptDrift is quiet: it was found while catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="concept", metric="psi", incident="1"}
    values: _x10 60x30
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="concept", metric="psi", incident="1"}
    values: _x10 60x30
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x40
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeConceptDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeConceptDrift is quiet: its model was removed'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="concept", metric="psi", incident="1"}
    values: 60x10 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="concept", metric="psi", incident="1"}
    values: 60x10 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeConceptDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeConceptDrift is quiet: it is of another kind'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="other", metric="psi"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="other", metric="psi"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeConceptDrift", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeLimitBreached fires: an alert is raised'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="limit", metric="psi", incident="1"}
    values: _x20 60x20
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="limit", metric="psi", incident="1"}
    values: _x20 60x20
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLimitBreached", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeLimitBreached fires: it was raised before the first scrape'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="limit", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="limit", metric="psi", incident="1"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLimitBreached", alertstate="firing"}) or vector(0)
    eval_time: 2m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeLimitBreached fires: it is still open after catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="limit", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="limit", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x20 0x20
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x20 0x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLimitBreached", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeLimitBreached fires: a backlog does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="limit", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="limit", metric="psi", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 1x30
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 1x30
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLimitBreached", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeLimitBreached fires: a restart does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="limit", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="limit", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x24 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x24 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLimitBreached", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeLimitBreached fires: one follows another'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="limit", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="limit", metric="psi", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="limit", metric="psi", incident="2"}
    values: _x25 90x15
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="limit", metric="psi", incident="2"}
    values: _x25 90x15
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLimitBreached", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeLimitBreached is quiet: no alert is open'
  interval: 1m
  input_series:
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLimitBreached", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeLimitBreached is quiet: it has cleared'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="limit", metric="psi", incident="1"}
    values: 60x28 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="limit", metric="psi", incident="1"}
    values: 60x28 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLimitBreached", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeLimitBreached is quiet: it was found while catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="limit", metric="psi", incident="1"}
    values: _x10 60x30
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="limit", metric="psi", incident="1"}
    values: _x10 60x30
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x40
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLimitBreached", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeLimitBreached is quiet: its model was removed'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="limit", metric="psi", incident="1"}
    values: 60x10 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="limit", metric="psi", incident="1"}
    values: 60x10 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLimitBreached", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeLimitBreached is quiet: it is of another kind'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="other", metric="psi"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="other", metric="psi"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLimitBreached", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeFairnessGapChanged fires: an alert is raised'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: _x20 60x20
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: _x20 60x20
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeFairnessGapChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeFairnessGapChanged fires: it was raised before the first scrape'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeFairnessGapChanged", alertstate="firing"}) or vector(0)
    eval_time: 2m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeFairnessGapChanged fires: it is still open after catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x20 0x20
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x20 0x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeFairnessGapChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeFairnessGapChanged fires: a backlog does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 1x30
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 1x30
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeFairnessGapChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeFairnessGapChanged fires: a restart does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: 60x24 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x24 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x24 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeFairnessGapChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeFairnessGapChanged fires: one follows another'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="parity_gap", incident="2"}
    values: _x25 90x15
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="parity_gap", incident="2"}
    values: _x25 90x15
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeFairnessGapChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeFairnessGapChanged is quiet: no alert is open'
  interval: 1m
  input_series:
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeFairnessGapChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeFairnessGapChanged is quiet: it has cleared'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: 60x28 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: 60x28 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeFairnessGapChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeFairnessGapChanged is quiet: it was found while catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: _x10 60x30
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: _x10 60x30
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x40
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeFairnessGapChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeFairnessGapChanged is quiet: its model was removed'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: 60x10 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="parity_gap", incident="1"}
    values: 60x10 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeFairnessGapChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeFairnessGapChanged is quiet: it is of another kind'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="other", metric="parity_gap"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="other", metric="parity_gap"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeFairnessGapChanged", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeImpactRatioPastLimit fires: an alert is raised'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: _x20 60x20
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: _x20 60x20
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeImpactRatioPastLimit", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeImpactRatioPastLimit fires: it was raised before the first scrape'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeImpactRatioPastLimit", alertstate="firing"}) or vector(0)
    eval_time: 2m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeImpactRatioPastLimit fires: it is still open after catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x20 0x20
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x20 0x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeImpactRatioPastLimit", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeImpactRatioPastLimit fires: a backlog does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: 60x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 1x30
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 1x30
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeImpactRatioPastLimit", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeImpactRatioPastLimit fires: a restart does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: 60x24 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x24 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x24 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeImpactRatioPastLimit", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeImpactRatioPastLimit fires: one follows another'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: 60x24 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="impact_ratio", incident="2"}
    values: _x25 90x15
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="impact_ratio", incident="2"}
    values: _x25 90x15
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeImpactRatioPastLimit", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeImpactRatioPastLimit is quiet: no alert is open'
  interval: 1m
  input_series:
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeImpactRatioPastLimit", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeImpactRatioPastLimit is quiet: it has cleared'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: 60x28 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: 60x28 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeImpactRatioPastLimit", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeImpactRatioPastLimit is quiet: it was found while catching up'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: _x10 60x30
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: _x10 60x30
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x40
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeImpactRatioPastLimit", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeImpactRatioPastLimit is quiet: its model was removed'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: 60x10 stale
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="fairness", metric="impact_ratio", incident="1"}
    values: 60x10 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 0x10 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 0x10 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeImpactRatioPastLimit", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeImpactRatioPastLimit is quiet: it is of another kind'
  interval: 1m
  input_series:
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="a", model="credit", kind="other", metric="impact_ratio"}
    values: 60x40
  - series: driftgauge_incident_began_timestamp_seconds{job="driftgauge", instance="b", model="credit", kind="other", metric="impact_ratio"}
    values: 60x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeImpactRatioPastLimit", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugePsiHigh fires: it is above both'
  interval: 1m
  input_series:
  - series: driftgauge_psi{job="driftgauge", instance="a", model="credit", field="income"}
    values: 0.3x40
  - series: driftgauge_psi{job="driftgauge", instance="b", model="credit", field="income"}
    values: 0.3x40
  - series: driftgauge_psi_noise{job="driftgauge", instance="a", model="credit", field="income"}
    values: 0.02x40
  - series: driftgauge_psi_noise{job="driftgauge", instance="b", model="credit", field="income"}
    values: 0.02x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePsiHigh", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugePsiHigh fires: a restart does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_psi{job="driftgauge", instance="a", model="credit", field="income"}
    values: 0.3x24 stale
  - series: driftgauge_psi{job="driftgauge", instance="b", model="credit", field="income"}
    values: 0.3x24 stale
  - series: driftgauge_psi_noise{job="driftgauge", instance="a", model="credit", field="income"}
    values: 0.02x24 stale
  - series: driftgauge_psi_noise{job="driftgauge", instance="b", model="credit", field="income"}
    values: 0.02x24 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePsiHigh", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugePsiHigh is quiet: a small window is within its noise'
  interval: 1m
  input_series:
  - series: driftgauge_psi{job="driftgauge", instance="a", model="credit", field="income"}
    values: 0.3x40
  - series: driftgauge_psi{job="driftgauge", instance="b", model="credit", field="income"}
    values: 0.3x40
  - series: driftgauge_psi_noise{job="driftgauge", instance="a", model="credit", field="income"}
    values: 0.4x40
  - series: driftgauge_psi_noise{job="driftgauge", instance="b", model="credit", field="income"}
    values: 0.4x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePsiHigh", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugePsiHigh is quiet: it is under the limit'
  interval: 1m
  input_series:
  - series: driftgauge_psi{job="driftgauge", instance="a", model="credit", field="income"}
    values: 0.2x40
  - series: driftgauge_psi{job="driftgauge", instance="b", model="credit", field="income"}
    values: 0.2x40
  - series: driftgauge_psi_noise{job="driftgauge", instance="a", model="credit", field="income"}
    values: 0.02x40
  - series: driftgauge_psi_noise{job="driftgauge", instance="b", model="credit", field="income"}
    values: 0.02x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePsiHigh", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugePsiHigh is quiet: it has fallen back'
  interval: 1m
  input_series:
  - series: driftgauge_psi{job="driftgauge", instance="a", model="credit", field="income"}
    values: 0.3x27 0.1x12
  - series: driftgauge_psi{job="driftgauge", instance="b", model="credit", field="income"}
    values: 0.3x27 0.1x12
  - series: driftgauge_psi_noise{job="driftgauge", instance="a", model="credit", field="income"}
    values: 0.02x40
  - series: driftgauge_psi_noise{job="driftgauge", instance="b", model="credit", field="income"}
    values: 0.02x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePsiHigh", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugePsiHigh is quiet: the window is an old one'
  interval: 1m
  input_series:
  - series: driftgauge_psi{job="driftgauge", instance="a", model="credit", field="income"}
    values: 0.3x40
  - series: driftgauge_psi{job="driftgauge", instance="b", model="credit", field="income"}
    values: 0.3x40
  - series: driftgauge_psi_noise{job="driftgauge", instance="a", model="credit", field="income"}
    values: 0.02x40
  - series: driftgauge_psi_noise{job="driftgauge", instance="b", model="credit", field="income"}
    values: 0.02x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x40
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugePsiHigh", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeDown fires: every replica is down'
  interval: 1m
  input_series:
  - series: up{job="driftgauge", instance="a"}
    values: 1x20 0x20
  - series: up{job="driftgauge", instance="b"}
    values: 1x20 0x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDown", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeDown fires: the targets are gone'
  interval: 1m
  input_series:
  - series: up{job="driftgauge", instance="a"}
    values: 1x20 stale
  - series: up{job="driftgauge", instance="b"}
    values: 1x20 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDown", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeDown is quiet: one of several is down'
  interval: 1m
  input_series:
  - series: up{job="driftgauge", instance="a"}
    values: 1x40
  - series: up{job="driftgauge", instance="b"}
    values: 1x40
  - series: up{job="driftgauge", instance="a", pod="third"}
    values: '0x40'
  - series: up{job="driftgauge", instance="b", pod="third"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDown", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeDown is quiet: it is restarting'
  interval: 1m
  input_series:
  - series: up{job="driftgauge", instance="a"}
    values: 1x29 0 1x10
  - series: up{job="driftgauge", instance="b"}
    values: 1x29 0 1x10
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeDown", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeStoreDown fires: the store does not answer'
  interval: 1m
  input_series:
  - series: driftgauge_store_up{job="driftgauge", instance="a"}
    values: 1x20 0x20
  - series: driftgauge_store_up{job="driftgauge", instance="b"}
    values: 1x20 0x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeStoreDown", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeStoreDown is quiet: one scrape failed'
  interval: 1m
  input_series:
  - series: driftgauge_store_up{job="driftgauge", instance="a"}
    values: 1x29 0 1x10
  - series: driftgauge_store_up{job="driftgauge", instance="b"}
    values: 1x29 0 1x10
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeStoreDown", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeModelFailed fires: its topic is gone'
  interval: 1m
  input_series:
  - series: driftgauge_failure_info{job="driftgauge", instance="a", model="credit", cause="no topic"}
    values: _x20 1x20
  - series: driftgauge_failure_info{job="driftgauge", instance="b", model="credit", cause="no topic"}
    values: _x20 1x20
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="stale"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="stale"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeModelFailed", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeModelFailed fires: a restart does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_failure_info{job="driftgauge", instance="a", model="credit", cause="no topic"}
    values: 1x24 stale
  - series: driftgauge_failure_info{job="driftgauge", instance="b", model="credit", cause="no topic"}
    values: 1x24 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="stale"}
    values: 0x24 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="stale"}
    values: 0x24 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeModelFailed", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeModelFailed is quiet: it has recovered'
  interval: 1m
  input_series:
  - series: driftgauge_failure_info{job="driftgauge", instance="a", model="credit", cause="no topic"}
    values: 1x27 stale
  - series: driftgauge_failure_info{job="driftgauge", instance="b", model="credit", cause="no topic"}
    values: 1x27 stale
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="stale"}
    values: '0x40'
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="stale"}
    values: '0x40'
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeModelFailed", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeEditNotInForce fires: the rows are gone'
  interval: 1m
  input_series:
  - series: driftgauge_pending_edit_info{job="driftgauge", instance="a", model="credit", cause="no rows"}
    values: 1x40
  - series: driftgauge_pending_edit_info{job="driftgauge", instance="b", model="credit", cause="no rows"}
    values: 1x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeEditNotInForce", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeEditNotInForce is quiet: the edit was undone'
  interval: 1m
  input_series:
  - series: driftgauge_pending_edit_info{job="driftgauge", instance="a", model="credit", cause="no rows"}
    values: 1x27 stale
  - series: driftgauge_pending_edit_info{job="driftgauge", instance="b", model="credit", cause="no rows"}
    values: 1x27 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeEditNotInForce", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeReloadRefused fires: the config has a mistake'
  interval: 1m
  input_series:
  - series: driftgauge_config_last_reload_successful{job="driftgauge", instance="a"}
    values: 1x20 0x20
  - series: driftgauge_config_last_reload_successful{job="driftgauge", instance="b"}
    values: 1x20 0x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeReloadRefused", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeReloadRefused is quiet: it was mended at once'
  interval: 1m
  input_series:
  - series: driftgauge_config_last_reload_successful{job="driftgauge", instance="a"}
    values: 1x27 0 1x12
  - series: driftgauge_config_last_reload_successful{job="driftgauge", instance="b"}
    values: 1x27 0 1x12
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeReloadRefused", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeChangesUnpublished fires: news stays in the outbox'
  interval: 1m
  input_series:
  - series: driftgauge_unpublished_events{job="driftgauge", instance="a", model="credit"}
    values: 0x10 2x30
  - series: driftgauge_unpublished_events{job="driftgauge", instance="b", model="credit"}
    values: 0x10 2x30
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeChangesUnpublished", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeChangesUnpublished is quiet: it is sent soon'
  interval: 1m
  input_series:
  - series: driftgauge_unpublished_events{job="driftgauge", instance="a", model="credit"}
    values: 0x28 2x5
  - series: driftgauge_unpublished_events{job="driftgauge", instance="b", model="credit"}
    values: 0x28 2x5
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeChangesUnpublished", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeSegmentUnwatched fires: a tenth is new'
  interval: 1m
  input_series:
  - series: driftgauge_events_total{job="driftgauge", instance="a", model="credit"}
    values: 0+1000x40
  - series: driftgauge_events_total{job="driftgauge", instance="b", model="credit"}
    values: 0+1000x40
  - series: driftgauge_unsegmented_events_total{job="driftgauge", instance="a", model="credit", field="channel"}
    values: 0+100x40
  - series: driftgauge_unsegmented_events_total{job="driftgauge", instance="b", model="credit", field="channel"}
    values: 0+100x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeSegmentUnwatched", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeSegmentUnwatched is quiet: a few are'
  interval: 1m
  input_series:
  - series: driftgauge_events_total{job="driftgauge", instance="a", model="credit"}
    values: 0+1000x40
  - series: driftgauge_events_total{job="driftgauge", instance="b", model="credit"}
    values: 0+1000x40
  - series: driftgauge_unsegmented_events_total{job="driftgauge", instance="a", model="credit", field="channel"}
    values: 0+10x40
  - series: driftgauge_unsegmented_events_total{job="driftgauge", instance="b", model="credit", field="channel"}
    values: 0+10x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeSegmentUnwatched", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeModelStale fires: the producer has stopped'
  interval: 1m
  input_series:
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="stale"}
    values: 0x20 1x20
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="stale"}
    values: 0x20 1x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeModelStale", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeModelStale fires: a restart does not resolve it'
  interval: 1m
  input_series:
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="stale"}
    values: 1x24 stale
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="stale"}
    values: 1x24 stale
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeModelStale", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeModelStale fires: nor does the start after it'
  interval: 1m
  input_series:
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="stale"}
    values: 1x24 stale _x3 1x10
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="stale"}
    values: 1x24 stale _x3 1x10
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeModelStale", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeModelStale is quiet: one window came a little late'
  interval: 1m
  input_series:
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="stale"}
    values: 0x27 1x2 0x10
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="stale"}
    values: 0x27 1x2 0x10
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeModelStale", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeLagGrowing fires: the lag keeps growing'
  interval: 1m
  input_series:
  - series: driftgauge_consumer_lag{job="driftgauge", instance="a", model="credit"}
    values: 0+500x60
  - series: driftgauge_consumer_lag{job="driftgauge", instance="b", model="credit"}
    values: 0+500x60
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLagGrowing", alertstate="firing"}) or vector(0)
    eval_time: 45m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeLagGrowing is quiet: a backlog is shrinking'
  interval: 1m
  input_series:
  - series: driftgauge_consumer_lag{job="driftgauge", instance="a", model="credit"}
    values: 900000-5000x60
  - series: driftgauge_consumer_lag{job="driftgauge", instance="b", model="credit"}
    values: 900000-5000x60
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLagGrowing", alertstate="firing"}) or vector(0)
    eval_time: 45m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeLagGrowing is quiet: a batch is being worked off'
  interval: 1m
  input_series:
  - series: driftgauge_consumer_lag{job="driftgauge", instance="a", model="credit"}
    values: 0x20 900000-20000x40
  - series: driftgauge_consumer_lag{job="driftgauge", instance="b", model="credit"}
    values: 0x20 900000-20000x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLagGrowing", alertstate="firing"}) or vector(0)
    eval_time: 42m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeLagGrowing is quiet: the lag is steady'
  interval: 1m
  input_series:
  - series: driftgauge_consumer_lag{job="driftgauge", instance="a", model="credit"}
    values: 50000x60
  - series: driftgauge_consumer_lag{job="driftgauge", instance="b", model="credit"}
    values: 50000x60
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLagGrowing", alertstate="firing"}) or vector(0)
    eval_time: 45m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeStillCatchingUp fires: it never catches up'
  interval: 1m
  input_series:
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x140
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x140
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeStillCatchingUp", alertstate="firing"}) or vector(0)
    eval_time: 130m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeStillCatchingUp is quiet: it caught up within the hour'
  interval: 1m
  input_series:
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x50 0x90
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x50 0x90
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeStillCatchingUp", alertstate="firing"}) or vector(0)
    eval_time: 130m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeEventsRefused fires: one in ten is refused'
  interval: 1m
  input_series:
  - series: driftgauge_events_total{job="driftgauge", instance="a", model="credit"}
    values: 0+900x40
  - series: driftgauge_events_total{job="driftgauge", instance="b", model="credit"}
    values: 0+900x40
  - series: driftgauge_rejected_events_total{job="driftgauge", instance="a", model="credit", reason="invalid_json"}
    values: 0+100x40
  - series: driftgauge_rejected_events_total{job="driftgauge", instance="b", model="credit", reason="invalid_json"}
    values: 0+100x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeEventsRefused", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeEventsRefused fires: all are refused'
  interval: 1m
  input_series:
  - series: driftgauge_events_total{job="driftgauge", instance="a", model="credit"}
    values: '0x40'
  - series: driftgauge_events_total{job="driftgauge", instance="b", model="credit"}
    values: '0x40'
  - series: driftgauge_rejected_events_total{job="driftgauge", instance="a", model="credit", reason="invalid_json"}
    values: 0+100x40
  - series: driftgauge_rejected_events_total{job="driftgauge", instance="b", model="credit", reason="invalid_json"}
    values: 0+100x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeEventsRefused", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeEventsRefused is quiet: under 1% are refused'
  interval: 1m
  input_series:
  - series: driftgauge_events_total{job="driftgauge", instance="a", model="credit"}
    values: 0+993x40
  - series: driftgauge_events_total{job="driftgauge", instance="b", model="credit"}
    values: 0+993x40
  - series: driftgauge_rejected_events_total{job="driftgauge", instance="a", model="credit", reason="invalid_json"}
    values: 0+7x40
  - series: driftgauge_rejected_events_total{job="driftgauge", instance="b", model="credit", reason="invalid_json"}
    values: 0+7x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeEventsRefused", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeEventsRefused is quiet: nothing arrives'
  interval: 1m
  input_series:
  - series: driftgauge_events_total{job="driftgauge", instance="a", model="credit"}
    values: 900x40
  - series: driftgauge_events_total{job="driftgauge", instance="b", model="credit"}
    values: 900x40
  - series: driftgauge_rejected_events_total{job="driftgauge", instance="a", model="credit", reason="invalid_json"}
    values: 100x40
  - series: driftgauge_rejected_events_total{job="driftgauge", instance="b", model="credit", reason="invalid_json"}
    values: 100x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeEventsRefused", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeEventsLate fires: one in five is late'
  interval: 1m
  input_series:
  - series: driftgauge_events_total{job="driftgauge", instance="a", model="credit"}
    values: 0+1000x40
  - series: driftgauge_events_total{job="driftgauge", instance="b", model="credit"}
    values: 0+1000x40
  - series: driftgauge_late_events_total{job="driftgauge", instance="a", model="credit"}
    values: 0+200x40
  - series: driftgauge_late_events_total{job="driftgauge", instance="b", model="credit"}
    values: 0+200x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeEventsLate", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeEventsLate fires: they came in one burst'
  interval: 1m
  input_series:
  - series: driftgauge_events_total{job="driftgauge", instance="a", model="credit"}
    values: 0+1000x20 41000+1000x20
  - series: driftgauge_events_total{job="driftgauge", instance="b", model="credit"}
    values: 0+1000x20 41000+1000x20
  - series: driftgauge_late_events_total{job="driftgauge", instance="a", model="credit"}
    values: 0x20 20000x20
  - series: driftgauge_late_events_total{job="driftgauge", instance="b", model="credit"}
    values: 0x20 20000x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeEventsLate", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeEventsLate is quiet: 3% are late'
  interval: 1m
  input_series:
  - series: driftgauge_events_total{job="driftgauge", instance="a", model="credit"}
    values: 0+1000x40
  - series: driftgauge_events_total{job="driftgauge", instance="b", model="credit"}
    values: 0+1000x40
  - series: driftgauge_late_events_total{job="driftgauge", instance="a", model="credit"}
    values: 0+30x40
  - series: driftgauge_late_events_total{job="driftgauge", instance="b", model="credit"}
    values: 0+30x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeEventsLate", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeOffsetsLost fires: retention overtook the monitor'
  interval: 1m
  input_series:
  - series: driftgauge_offsets_lost_timestamp_seconds{job="driftgauge", instance="a", model="credit"}
    values: _x20 1200x20
  - series: driftgauge_offsets_lost_timestamp_seconds{job="driftgauge", instance="b", model="credit"}
    values: _x20 1200x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeOffsetsLost", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeOffsetsLost fires: it was down for three hours'
  interval: 1m
  input_series:
  - series: driftgauge_offsets_lost_timestamp_seconds{job="driftgauge", instance="a", model="credit"}
    values: _x180 10800x20
  - series: driftgauge_offsets_lost_timestamp_seconds{job="driftgauge", instance="b", model="credit"}
    values: _x180 10800x20
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeOffsetsLost", alertstate="firing"}) or vector(0)
    eval_time: 190m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeOffsetsLost is quiet: the loss was long ago'
  interval: 1m
  input_series:
  - series: driftgauge_offsets_lost_timestamp_seconds{job="driftgauge", instance="a", model="credit"}
    values: 60x90
  - series: driftgauge_offsets_lost_timestamp_seconds{job="driftgauge", instance="b", model="credit"}
    values: 60x90
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeOffsetsLost", alertstate="firing"}) or vector(0)
    eval_time: 80m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeLabelsOverdue fires: labels have stopped'
  interval: 1m
  input_series:
  - series: driftgauge_labels_overdue{job="driftgauge", instance="a", model="credit"}
    values: 0x10 1x30
  - series: driftgauge_labels_overdue{job="driftgauge", instance="b", model="credit"}
    values: 0x10 1x30
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLabelsOverdue", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 1
- name: 'DriftgaugeLabelsOverdue is quiet: a batch came a little late'
  interval: 1m
  input_series:
  - series: driftgauge_labels_overdue{job="driftgauge", instance="a", model="credit"}
    values: 0x20 1x8 0x10
  - series: driftgauge_labels_overdue{job="driftgauge", instance="b", model="credit"}
    values: 0x20 1x8 0x10
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLabelsOverdue", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
- name: 'DriftgaugeLabelsOverdue is quiet: old labels are yet to be read'
  interval: 1m
  input_series:
  - series: driftgauge_labels_overdue{job="driftgauge", instance="a", model="credit"}
    values: 1x40
  - series: driftgauge_labels_overdue{job="driftgauge", instance="b", model="credit"}
    values: 1x40
  - series: driftgauge_status{job="driftgauge", instance="a", model="credit", state="catching_up"}
    values: 1x40
  - series: driftgauge_status{job="driftgauge", instance="b", model="credit", state="catching_up"}
    values: 1x40
  promql_expr_test:
  - expr: count(ALERTS{alertname="DriftgaugeLabelsOverdue", alertstate="firing"}) or vector(0)
    eval_time: 30m
    exp_samples:
    - labels: '{}'
      value: 0
