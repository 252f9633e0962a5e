# Has the Prometheus Operator scrape each replica of kubernetes.yaml. The operator ignores annotations.
# The job takes the Service's name, which is the one that the rules expect:
#   driftgauge export rules --label release=prometheus | kubectl apply -f -
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: driftgauge
  # Change this to what your Prometheus's serviceMonitorSelector matches, or it is silently left out.
  labels: {release: prometheus}
spec:
  selector:
    matchLabels: {app: driftgauge}
  endpoints:
    - {port: http, path: /metrics, interval: 15s}
