"""Cases in which the diagnosis, a change's cause or a report could say less than the truth."""

import numpy as np

from stream.alerts.findings import Findings
from stream.outputs.page.detail import detail_of
from stream.outputs.report import Report
from tests.support.frames import replay_weekly
from tests.support.scored import OUTPUTS, X, scored


def with_regions(random, rows, respelt=0.0):
    regions = random.choice(["north", "south"], rows)
    is_respelt = np.arange(rows) >= (1 - respelt) * rows
    return scored(random, rows).assign(region=np.where(is_respelt, np.char.upper(regions), regions))


def test_a_new_spelling_that_starts_late_in_a_window_is_a_fault(random):
    weeks = [with_regions(random, 2000, share) for share in (0, 0, 0.3, 1, 1)]
    report = replay_weekly(weeks, with_regions(random, 8000), X | {"region": "categorical"}, OUTPUTS)
    assert report.diagnosis["m"].state == "pipeline_fault"
    assert report.changes[["cause", "field"]].to_numpy().tolist() == [["pipeline", "region"]]


def test_a_breached_limit_on_new_categories_is_no_drift(random):
    weeks = [with_regions(random, 2000, 0.002) for _ in range(3)]
    limits = {"unseen_rate": {"max": 0.001}}
    report = replay_weekly(weeks, with_regions(random, 8000), {"region": "categorical"}, limits=limits)
    assert report.incidents["kind"].tolist() == ["limit"]
    assert report.diagnosis["m"].state in ("no_drift", "undecided")


def test_joint_drift_can_have_a_limit(random):
    def pair(sign):
        x = random.normal(size=2000)
        return {"x": x, "y": sign * x + random.normal(size=2000)}

    report = replay_weekly([pair(1), pair(-1)], pair(1), X, limits={"joint_drift": {"max": 0.2}})
    assert set(report.incidents.query("metric == 'joint_drift'")["kind"]) == {"data", "limit"}


def test_pooling_keeps_an_incident_that_was_open_when_the_period_ended(random):
    weeks = [scored(random, 1000, shift=shift) for shift in (0, 0, 2, 2, *[0] * 7)]
    found = replay_weekly(weeks, scored(random, 5000), X)._models["m"]
    assert not found.still_open
    until_then = Report({"m": Findings([found.by_plan[0][:4]], found.incidents, found.tally)})
    for report in (until_then, until_then.pooled("3mo")):
        assert report.diagnosis["m"].state == "data_drift" and "1 still open" in str(report)


def test_a_band_with_one_label_cannot_be_worked_out_from_the_others(random):
    week = scored(random, 2000)
    week = week[(week["score"] < 0.7) | (week["score"] == week["score"].max())]
    fields = OUTPUTS | {"score": {"from": "score", "edges": [0.2, 0.4, 0.7]}}
    report = replay_weekly([week], scored(random, 5000), X, fields)
    grades, _ = detail_of(report._models["m"])["plans"][0]["bands"]
    assert grades["labelled"][0][0] == 1 and grades["rate"][0].count(None) == 2
    assert set(grades["captured"][0]) == {None}


def test_other_rows_of_the_references_dates_are_not_marked_as_the_reference(random):
    reference = scored(random, 5000).assign(timestamp="2026-01-01")
    report = replay_weekly([scored(random, 1000) for _ in range(3)], reference, X)
    assert {own.get("mark") for own in detail_of(report._models["m"])["plans"][0]["periods"]} == {None}
