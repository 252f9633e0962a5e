"""The compose stack, as far as it can be checked with no Docker engine."""

import re

import pytest
import yaml

from stream.config.load import load_config
from tests.support.processes import ROOT
from tests.support.programs import run_program

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def test_compose_accepts_the_stack():
    assert set(run_program("docker-compose", "config", "--services", cwd=ROOT).split()) == SERVICES.keys()


@pytest.mark.parametrize("name", SERVICES)
def test_service_is_pinned_checked_and_on_loopback(name):
    service = SERVICES[name]
    assert "build" in service or re.search(r":v?\d+\.\d+\.\d+$", service["image"])
    assert "healthcheck" in service or "restart" not in service
    assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
    mounted = [volume.split(":")[0] for volume in service.get("volumes", ())]
    assert all((ROOT / path).exists() for path in mounted if path.startswith("."))


def test_the_services_agree_with_each_other():
    config = load_config(ROOT / "compose/driftgauge.yaml")
    model, producer = config.models["credit"], SERVICES["producer"]["command"]
    assert f"--bootstrap-servers {config.kafka['bootstrap.servers']} --window {model.window} " in producer
    assert str(model.reference.file) == f"{producer.split()[-1]}/reference.parquet"
    assert f"--topic {model.topics[0]} " in SERVICES["topic"]["command"]
    assert f"driftgauge:{config.listen.split(':')[1]}" in (ROOT / "prometheus/prometheus.yml").read_text()
