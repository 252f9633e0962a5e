import json

import pytest
import yaml

from tests.support.grafana import DASHBOARDS
from tests.support.processes import ROOT, driftgauge
from tests.support.programs import run_program

SHIPPED_RULES = yaml.safe_load((ROOT / "prometheus/rules.yml").read_text())


def test_rules_are_the_shipped_ones_by_default(tmp_path):
    assert yaml.safe_load(driftgauge("export", "rules", cwd=tmp_path).stdout) == SHIPPED_RULES


def test_rules_take_the_users_job_and_urls(tmp_path):
    urls = ("--grafana-url", "http://localhost:81/grafana/", "--runbook-url", "http://localhost:82/runbooks")
    driftgauge("export", "rules", "--job", "ml/drift", *urls, "-o", "rules.yml", cwd=tmp_path)
    run_program("promtool", "check", "rules", tmp_path / "rules.yml")
    groups = yaml.safe_load((tmp_path / "rules.yml").read_text())["groups"]
    down = next(rule for group in groups for rule in group["rules"] if rule["alert"] == "DriftgaugeDown")
    assert 'absent(up{job="ml/drift"})' in down["expr"]
    assert down["annotations"]["runbook_url"] == "http://localhost:82/runbooks#driftgaugedown"
    assert down["annotations"]["dashboard_url"].startswith(
        "http://localhost:81/grafana/d/driftgauge-pipeline"
    )


def test_a_prometheus_rule_carries_the_users_labels(tmp_path):
    done = driftgauge("export", "rules", "--label", "release=main", "--label", "scraped=true", cwd=tmp_path)
    assert yaml.safe_load(done.stdout) == {
        "apiVersion": "monitoring.coreos.com/v1",
        "kind": "PrometheusRule",
        "metadata": {"name": "driftgauge", "labels": {"release": "main", "scraped": "true"}},
        "spec": SHIPPED_RULES,
    }


def test_dashboards_are_the_shipped_ones_on_the_users_range(tmp_path):
    driftgauge("export", "dashboards", "-o", "new/folder", "--range", "4w", cwd=tmp_path)
    written = {path.stem: json.loads(path.read_text()) for path in (tmp_path / "new/folder").iterdir()}
    month = {"time": {"from": "now-4w", "to": "now"}}
    assert written == {name: dashboard | month for name, dashboard in DASHBOARDS.items()}


@pytest.mark.parametrize(
    "arguments, code, message",
    [
        ("rules --label release", 2, "is not KEY=VALUE"),
        ("rules --grafana-url localhost:3000", 2, "is not a URL"),
        ("dashboards --range soon", 2, "is not a length"),
        ("rules -o .", 1, "cannot be written"),
    ],
)
def test_bad_options_are_explained(tmp_path, arguments, code, message):
    assert message in driftgauge("export", *arguments.split(), cwd=tmp_path, expect=code).stderr
