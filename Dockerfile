FROM python:3.14-slim AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY detectors detectors
COPY stream stream
RUN python -m venv /opt/driftgauge \
    && /opt/driftgauge/bin/pip install --no-cache-dir -c constraints.txt '.[avro,fast,postgres,protobuf]'

FROM python:3.14-slim
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home driftgauge && install -d -o driftgauge /data
COPY --from=build /opt/driftgauge /opt/driftgauge
ENV PATH=/opt/driftgauge/bin:$PATH PYTHONUNBUFFERED=1
# A number, so that Kubernetes can tell that it is not root.
USER 10001
WORKDIR /data
EXPOSE 19837
HEALTHCHECK --interval=10s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:19837/-/healthy', timeout=5)"]
ENTRYPOINT ["driftgauge"]
CMD ["run", "-c", "/etc/driftgauge/driftgauge.yaml"]
