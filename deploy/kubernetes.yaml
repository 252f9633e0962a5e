# Replicas that share a Kafka consumer group and a PostgreSQL store.
# Build the image from this repository's Dockerfile, and create the secret first:
#   kubectl create secret generic driftgauge --from-literal=STORE_URL=postgresql://USER:PASSWORD@HOST/DATABASE
# Then have it scraped: apply service-monitor.yaml, or see the annotations below.
apiVersion: v1
kind: ConfigMap
metadata:
  name: driftgauge
data:
  driftgauge.yaml: |
    kafka:
      bootstrap.servers: kafka:9092
    store: ${STORE_URL}
    listen: 0.0.0.0:19837
    models:
      credit:
        topic: decisions
        window: 1h
        reference: {first: 1w}
        fields: {timestamp: timestamp, score: score, decision: decision}
        features: {age: numeric, income: numeric, purpose: categorical}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: driftgauge
spec:
  replicas: 2
  # A new version migrates the store, which the old one must not then write. So all old replicas stop first.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: driftgauge}
  template:
    metadata:
      labels: {app: driftgauge}
      # For a Prometheus that finds pods by these. Give its job's name to `driftgauge export rules --job`.
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "19837"
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
      containers:
        - name: driftgauge
          image: driftgauge:0.2.0
          command: [driftgauge, run, -c, /etc/driftgauge/driftgauge.yaml]
          envFrom:
            - secretRef: {name: driftgauge}
          ports:
            - {name: http, containerPort: 19837}
          # The port opens once the references are fitted, which takes a while for a large one.
          startupProbe:
            httpGet: {path: /-/healthy, port: http}
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /-/healthy, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /-/ready, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: config, mountPath: /etc/driftgauge}
      volumes:
        - name: config
          configMap: {name: driftgauge}
---
apiVersion: v1
kind: Service
metadata:
  name: driftgauge
  labels: {app: driftgauge}
spec:
  selector: {app: driftgauge}
  # A replica that cannot reach Kafka must still be scraped: that is how it says that it is stale.
  publishNotReadyAddresses: true
  ports:
    - {name: http, port: 19837, targetPort: http}
