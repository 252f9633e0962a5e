"""The rules of Grafana's dashboard-linter, and a few of our own, on the shipped JSON."""

import json
import re
from itertools import combinations
from urllib.parse import urlsplit

import pytest

from stream.outputs.series import PREFIX, SERIES
from tests.support.alerting import promtool_test
from tests.support.grafana import DASHBOARDS, expand, panels, queries
from tools.rule_cases import sample

each_dashboard = pytest.mark.parametrize("dashboard", DASHBOARDS.values(), ids=DASHBOARDS)
QUERIES = [query for dashboard in DASHBOARDS.values() for query in queries(dashboard)]
DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}


@each_dashboard
def test_it_is_not_editable_and_has_the_standard_variables(dashboard):
    variables = {variable["name"]: variable for variable in dashboard["templating"]["list"]}
    assert dashboard["editable"] is False
    assert (variables["datasource"]["type"], variables["datasource"]["query"]) == ("datasource", "prometheus")
    for variable in (variables["job"], variables["instance"]):
        assert (variable["multi"], variable["allValue"], variable["datasource"]) == (True, ".+", DATASOURCE)
    used = set(re.findall(r"\$\{?([a-z]\w*)", json.dumps(dashboard["panels"])))
    assert used - {"labels"} <= variables.keys()


@each_dashboard
def test_panels_are_described_and_use_the_datasource_variable(dashboard):
    for panel in panels(dashboard):
        assert panel["title"] and panel["description"]
        assert panel["type"] == "text" or (panel["targets"] and panel["fieldConfig"]["defaults"]["unit"])
        assert all(each["datasource"] == DATASOURCE for each in (panel, *panel["targets"]))


@each_dashboard
def test_panels_have_their_own_ids_and_places(dashboard):
    def cells(x, y, w, h):
        assert x + w <= 24
        return {(column, row) for column in range(x, x + w) for row in range(y, y + h)}

    for one, other in combinations(dashboard["panels"], 2):
        assert one["id"] != other["id"], f"retitle {one['title']} or {other['title']}"
        assert not cells(**one["gridPos"]) & cells(**other["gridPos"])


@each_dashboard
def test_links_lead_to_shipped_dashboards(dashboard):
    uids = {each["uid"] for each in DASHBOARDS.values()}
    assert set(re.findall(r'"/d/([\w-]+)', json.dumps(dashboard))) <= uids


@each_dashboard
def test_top_links_carry_every_shared_choice_that_the_other_dashboard_can_take(dashboard):
    def takes_many(board):
        return {variable["name"]: variable.get("multi", False) for variable in board["templating"]["list"]}

    links = {urlsplit(link["url"]).path: link for link in dashboard["links"]}
    for other in (each for each in DASHBOARDS.values() if each is not dashboard):
        link = links[f"/d/{other['uid']}"]
        fits = takes_many(other)["model"] or not takes_many(dashboard)["model"]
        carried = re.findall(r"\$\{(\w+):queryparam\}", link["url"])
        assert carried == ["datasource", "job", "instance"] + ["model"] * fits
        assert link["keepTime"] and not link["includeVars"]


@each_dashboard
def test_a_rate_holds_samples_at_one_scrape_a_minute(dashboard):
    for target in (target for panel in panels(dashboard) for target in panel["targets"]):
        assert target.get("interval") == ("1m" if "$__rate_interval" in target["expr"] else None)


def answers(folder, given, expected):
    """Whether Prometheus gives each query those labels, from series that are all 1."""
    choices = {"job": "", "instance": "", "model": "credit"}
    checks = [
        {"expr": expand(expr, choices), "exp_samples": [{"labels": each, "value": 1} for each in labels]}
        for expr, labels in expected.items()
    ]
    series = [{"series": name, "values": "1"} for name in given]
    return "SUCCESS" in promtool_test(folder, series, promql_expr_test=checks)


def test_the_table_of_groups_leaves_out_the_rate_of_everyone(tmp_path):
    table = next(each for each in panels(DASHBOARDS["fairness"]) if each["title"] == "Groups")
    names = [f"favourable_rate{end}" for end in ("", "_low", "_high")]
    given = [sample(name, **labels) for name in names for labels in ({}, {"field": "sex", "group": "f"})]
    rates = [target["expr"] for target in table["targets"] if "favourable_rate" in target["expr"]]
    assert len(rates) == 3 and answers(tmp_path, given, dict.fromkeys(rates, ('{field="sex", group="f"}',)))


def test_an_alert_is_named_by_only_the_labels_that_it_has(tmp_path):
    (marks,) = DASHBOARDS["model"]["annotations"]["list"]
    given = [sample("alert_active", kind="data", metric="psi", field="income")]
    named = '{kind="data", metric="psi", field="income", watch="psi income "}'
    assert marks["textFormat"] == "{{watch}}" and answers(tmp_path, given, {marks["expr"]: [named]})
    assert not [query.where for query in QUERIES if {"metric", "group"} <= query.labels]


@pytest.mark.parametrize("query", QUERIES, ids=lambda query: query.where)
def test_query_matches_job_and_instance_and_takes_rates_of_counters(query):
    selectors = re.findall(r"(\w+\()?((?:driftgauge|process)_\w+)(\{.*?\})?(\[.*?\])?", query.expr)
    assert selectors
    for function, name, matchers, span in selectors:
        assert 'job=~"$job"' in matchers and 'instance=~"$instance"' in matchers
        assert not name.startswith(PREFIX) or name.removeprefix(PREFIX) in SERIES
        is_rate = function in ("rate(", "increase(")
        assert is_rate == name.endswith("_total")
        assert not is_rate or span == "[$__rate_interval]"


@pytest.mark.parametrize("name", ["model", "performance", "fairness"])
def test_a_single_model_is_matched_exactly(name):
    for query in queries(DASHBOARDS[name]):
        assert 'model="$model"' in query.expr and "model=~" not in query.expr


@pytest.mark.parametrize(
    "standing, low, high, too_small, alert",
    [
        ("WITHIN THE LIMIT", 0.9, 1.1, 0, None),
        ("NEAR THE LIMIT", 0.75, 0.9, 0, None),
        ("UNDER THE LIMIT", 0.5, 0.7, 0, None),
        ("TOO SMALL TO JUDGE", 0.5, 1.5, 1, None),
        ("ALERT: PAST THE LIMIT", 0.5, 1.5, 1, "impact_ratio"),
        ("ALERT: GAP CHANGED", 0.9, 1.1, 0, "parity_gap"),
    ],
)
def test_a_group_is_within_the_limit_only_if_its_whole_interval_is(
    tmp_path, standing, low, high, too_small, alert
):
    panel = next(each for each in panels(DASHBOARDS["fairness"]) if each["title"] == "Standing over time")
    words = panel["fieldConfig"]["defaults"]["mappings"][0]["options"]
    code = next(int(code) for code, look in words.items() if look["text"] == standing)
    group = {"field": "sex", "group": "f"}
    figures = {"impact_ratio": (low + high) / 2, "impact_ratio_low": low, "impact_ratio_high": high}
    values = {sample(name, **group): value for name, value in (figures | {"too_small": too_small}).items()}
    values[sample("min_impact_ratio")] = 0.8
    for metric in ("impact_ratio", "parity_gap"):
        values[sample("alert_active", kind="fairness", metric=metric, **group)] = int(metric == alert)
    check = {
        "expr": expand(panel["targets"][0]["expr"], {"job": "", "instance": "", "model": "credit"}),
        "exp_samples": [{"labels": '{field="sex", group="f"}', "value": code}],
    }
    series = [{"series": name, "values": str(value)} for name, value in values.items()]
    assert "SUCCESS" in promtool_test(tmp_path, series, promql_expr_test=[check])
