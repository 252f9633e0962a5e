# The demo on the whole stack. After `docker compose up`, open http://localhost:3000.
# Nothing here asks for a password, so every port is on loopback.

services:
  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka-data:/var/lib/kafka/data"]
    # Setting one property discards the image's whole default config, so all are given.
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://localhost:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # The lender never stops, and writes over 2 GB a day.
      KAFKA_LOG_RETENTION_HOURS: 6
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --list
      interval: 10s
      timeout: 20s
      retries: 12

  # driftgauge refuses to start on a topic that does not exist.
  topic:
    image: apache/kafka:4.3.1
    entrypoint: ["/opt/kafka/bin/kafka-topics.sh"]
    command: --bootstrap-server kafka:19092 --create --if-not-exists --topic decisions --partitions 1
    depends_on:
      kafka: {condition: service_healthy}

  producer:
    build: .
    restart: unless-stopped
    command: demo --bootstrap-servers kafka:19092 --window 15s --produce-only /data
    volumes: ["driftgauge-data:/data"]
    depends_on:
      topic: {condition: service_completed_successfully}
    healthcheck:
      test: ["CMD", "test", "-s", "/data/reference.parquet"]
      interval: 3s
      retries: 40

  driftgauge:
    build: .
    restart: unless-stopped
    ports: ["127.0.0.1:19837:19837"]
    volumes:
      - driftgauge-data:/data
      - ./compose/driftgauge.yaml:/etc/driftgauge/driftgauge.yaml:ro
    depends_on:
      producer: {condition: service_healthy}
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:19837/-/ready')"]
      interval: 5s
      timeout: 5s
      retries: 24

  prometheus:
    image: prom/prometheus:v3.13.2
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.external-url=http://localhost:9090
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - prometheus-data:/prometheus
      - ./prometheus:/etc/prometheus:ro
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:9090/-/ready"]
      interval: 5s
      retries: 24

  alertmanager:
    image: prom/alertmanager:v0.34.0
    restart: unless-stopped
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.external-url=http://localhost:9093
      - --cluster.listen-address=
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - alertmanager-data:/alertmanager
      - ./prometheus/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:9093/-/ready"]
      interval: 5s
      retries: 24

  grafana:
    image: grafana/grafana:13.1.3
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana-data:/var/lib/grafana
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/overview.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:3000/api/health"]
      interval: 5s
      retries: 24

volumes:
  kafka-data:
  driftgauge-data:
  prometheus-data:
  alertmanager-data:
  grafana-data:
