"""The configs in the docs are run, and their links lead somewhere."""

import re

import pytest
import yaml

import stream
from stream.config.load import load_config
from stream.sources import lender
from stream.windows.tumbling import Window
from tests.support.frames import START_MS
from tests.support.processes import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


@pytest.mark.parametrize("page", ["README.md", "docs/fairness.md", "docs/labels.md"])
def test_the_pages_config_runs_on_the_lenders_events(page):
    config = yaml.safe_load(re.search(r"```yaml\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1])
    events = lender.window_events(0, 25, Window(START_MS, START_MS + 1000)).to_pandas()
    labels = events if "labels" in config["models"]["credit"] else None
    assert len(
        stream.replay(events, config, reference=lender.reference(0).to_pandas(), labels=labels).incidents
    )


def test_the_kubernetes_example_has_a_valid_config_and_probes_its_port(monkeypatch):
    monkeypatch.setenv("STORE_URL", "postgresql://user:password@host/database")
    config_map, deployment, _ = yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())
    config = load_config(yaml.safe_load(config_map["data"]["driftgauge.yaml"]))
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    assert config.listen == f"0.0.0.0:{container['ports'][0]['containerPort']}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
