global:
  # Short, for the demo's 15-second windows. With windows of an hour, a minute is plenty.
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: driftgauge
    static_configs:
      - targets: ["driftgauge:19837"]
