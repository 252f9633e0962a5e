import re

import numpy as np
import pandas as pd
import pytest

from stream.metrics.keys import KINDS
from stream.outputs.rules.render import RULES, Site, rule_file
from stream.outputs.rules.responses import RESPONSES
from stream.outputs.series import PREFIX, SERIES
from tests.support.alerting import promtool_test
from tests.support.grafana import DASHBOARDS
from tests.support.processes import ROOT
from tests.support.programs import run_program
from tools.rule_cases import CASES, sample

SHIPPED = ROOT / "prometheus"
DATA = RESPONSES["data"]


def test_promtool_accepts_the_config_and_rules():
    assert f"{len(RULES)} rules found" in run_program(
        "promtool", "check", "config", SHIPPED / "prometheus.yml"
    )


def test_every_case_passes_in_promtool():
    assert "SUCCESS" in run_program("promtool", "test", "rules", SHIPPED / "rules.test.yml")


def test_every_kind_has_a_rule():
    assert {kind for rule in RULES for kind in re.findall(r'kind="(\w+)"', rule.expr)} == KINDS.keys()


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_rule_is_complete(rule):
    assert re.fullmatch(r"Driftgauge([A-Z][a-z]+)+", rule.name)
    assert all(CASES[rule.name]) and rule.steps
    assert "{{" not in rule.summary and "{{" in rule.description
    assert set(re.findall(rf"{PREFIX}(\w+)", rule.expr)) <= SERIES.keys()
    assert set(re.findall(r"Driftgauge\w+", " ".join(rule.steps))) <= {each.name for each in RULES}


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_links_lead_somewhere(rule):
    assert rule.dashboard in DASHBOARDS
    assert f"\n## {rule.name}\n" in (ROOT / "docs/runbooks.md").read_text()
    titles = {str(panel["id"]): panel["title"] for panel in DASHBOARDS["runbooks"]["panels"]}
    assert titles[Site().runbook(rule).split("viewPanel=")[1]] == rule.name


def assert_firing(folder, scrape, fields):
    """Which fields the shipped rules fire on, if this is all that Prometheus has ever scraped."""
    series = [
        {"series": line.rpartition(" ")[0], "values": f"{line.rpartition(' ')[2]}x5"}
        for line in scrape.text.splitlines()
        if line.startswith(PREFIX)
    ]
    check = {
        "expr": 'max by (field) (ALERTS{model="m", scope="incident", alertstate="firing"})',
        "eval_time": "2m",
        "exp_samples": [{"labels": f'{{field="{field}"}}', "value": 1} for field in fields],
    }
    assert "SUCCESS" in promtool_test(folder, series, promql_expr_test=[check])


@pytest.mark.parametrize(
    "provisional, caveat",
    [
        ("false", ""),
        ("true", " Thresholds were provisional when it was raised, so it may be a daily or weekly cycle."),
    ],
)
def test_an_alert_says_what_moved_since_when_and_its_incident(tmp_path, provisional, caveat):
    labels = {"model": "m", "kind": "data", "incident": "7", "what": "x: 1% → 9%", "provisional": provisional}
    rule = next(rule for rule in rule_file(Site())["groups"][1]["rules"] if rule["alert"] == DATA.rule)
    words = f"m, incident 7: x: 1% → 9%, since 2026-03-01 00:00:00 +0000 UTC.{caveat} {DATA.first_step}"
    link = "http://localhost:3000/d/driftgauge-model?var-model=m"
    alert = {
        "exp_labels": labels | {"severity": "info", "scope": "incident"},
        "exp_annotations": rule["annotations"]
        | {
            "description": words,
            "dashboard_url": link,
            "page_url": "http://localhost:19837/#model=m&incident=7",
        },
    }
    series = [{"series": sample("incident_began_timestamp_seconds", **labels), "values": "1772323200x5"}]
    check = {"eval_time": "2m", "alertname": DATA.rule, "exp_alerts": [alert]}
    assert "SUCCESS" in promtool_test(tmp_path, series, alert_rule_test=[check])


def test_a_change_has_its_words_its_team_and_a_link_to_its_field_and_period(tmp_path):
    labels = {"model": "m", "change": "7", "cause": "inputs", "severity": "critical", "team": "risk"}
    words = {"field": "a & b", "what": "x: 1% → 9%.", "next_step": "Ask."}
    (rule,) = rule_file(Site())["groups"][0]["rules"]
    annotations = {
        "description": "m, change 7, cause inputs, since 2026-03-01 00:00:00 +0000 UTC: x: 1% → 9%. Ask.",
        "dashboard_url": "http://localhost:3000/d/driftgauge-model?var-model=m&from=1772323200000&to=now"
        "&var-field=a+%26+b",
        "page_url": "http://localhost:19837/#model=m&change=7",
    }
    series = [
        {"series": sample(name, **own, instance=instance), "values": "1772323200x5"}
        for name, own in (
            ("change_began_timestamp_seconds", labels),
            ("change_info", {"change": "7"} | words),
        )
        for instance in "ab"
    ]
    alert = {"exp_labels": labels, "exp_annotations": rule["annotations"] | annotations}
    check = {"eval_time": "2m", "alertname": "DriftgaugeChange", "exp_alerts": [alert]}
    assert "SUCCESS" in promtool_test(tmp_path, series, alert_rule_test=[check])


def test_a_model_that_fails_is_reported_to_its_team(tmp_path):
    values = {sample("failure_info", cause="no topic"): "1x9", sample("model_info", team="risk"): "1x9"}
    check = {
        "expr": 'count by (alertname, team, cause) (ALERTS{model="credit"})',
        "eval_time": "5m",
        "exp_samples": [
            {"labels": '{alertname="DriftgaugeModelFailed", team="risk", cause="no topic"}', "value": 1}
        ],
    }
    series = [{"series": name, "values": own} for name, own in values.items()]
    assert "SUCCESS" in promtool_test(tmp_path, series, promql_expr_test=[check])


def test_a_series_disappears_and_an_alert_from_before_the_first_scrape_fires(drive, tmp_path):
    reference = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 2)), columns=["x", "y"])
    driver = drive(wall_s=10, reference=reference, features={"x": "numeric", "y": "numeric"})

    def window(**fields):
        driver.produce_frame(reference[:500].assign(timestamp=driver.now_ms, x=9, **fields))
        driver.wait(1)
        driver.skip(60)
        return driver.scrape()

    window()
    first = window()
    assert first("mean", field="y") is not None
    assert first("alerts_total", kind="data") == 1
    assert_firing(tmp_path, first, ["x"])
    second = window(y=None)
    assert second("mean", field="y") is None
    assert second("mean", field="x") == 9
    assert second("alert_active", kind="data", field="x") == 1


def test_drift_in_old_events_pages_nobody_until_the_service_has_caught_up(drive, tmp_path):
    driver = drive(wall_s=30 * 86_400)
    for minute in range(20):
        driver.send(60 * minute, count=200, x=9)
    assert driver.scrape()("alert_active", kind="data", field="x") == 1
    assert_firing(tmp_path, driver.scrape(), [])
    driver.wait(15)
    assert_firing(tmp_path, driver.scrape(), ["x"])
