"""The Kubernetes example does what the docs ask of a deployment."""

import yaml

from stream.outputs.rules.rule import DEFAULT_JOB
from tests.support.processes import ROOT

RESOURCES = {
    resource["kind"]: resource
    for path in (ROOT / "deploy").glob("*.yaml")
    for resource in yaml.safe_load_all(path.read_text())
}
POD = RESOURCES["Deployment"]["spec"]["template"]
PORTS = {port["name"]: port["containerPort"] for port in POD["spec"]["containers"][0]["ports"]}


def test_an_upgrade_stops_every_old_replica_first():
    assert RESOURCES["Deployment"]["spec"]["strategy"] == {"type": "Recreate"}


def test_the_operator_scrapes_even_an_unready_replica_under_the_job_that_the_rules_expect():
    monitor, service = RESOURCES["ServiceMonitor"]["spec"], RESOURCES["Service"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert service["spec"]["selector"].items() <= POD["metadata"]["labels"].items()
    assert service["spec"]["publishNotReadyAddresses"]
    (endpoint,) = monitor["endpoints"]
    (port,) = [port for port in service["spec"]["ports"] if port["name"] == endpoint["port"]]
    assert port["targetPort"] in PORTS and endpoint["path"] == "/metrics"
    assert "jobLabel" not in monitor and service["metadata"]["name"] == DEFAULT_JOB


def test_the_annotations_name_the_port_that_is_served():
    annotations = POD["metadata"]["annotations"]
    assert annotations["prometheus.io/scrape"] == "true"
    assert annotations["prometheus.io/port"] == str(PORTS["http"])
