import re

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from sklearn.metrics import recall_score

from detectors.intervals import newcombe, rate_ratio, wilson
from stream.errors import ConfigError
from tests.support.frames import alerts, in_windows, replay, replay_weekly, rows, values
from tests.support.tables import AGE_GROUPS, FIELDS, assert_german_fairness

DECISION = {"decision": "decision"}


def decided(random, rates, sizes):
    group = np.repeat(list(sizes), list(sizes.values()))
    return {"g": group, "decision": (random.random(len(group)) < [rates[each] for each in group]).astype(int)}


def watch(frame, reference, group=None, **model):
    return replay(frame, reference, None, DECISION, favourable=1, groups={"g": group or {}}, **model)


def test_german_credit(table):
    credit = table("german_credit")
    report = replay(credit, credit[:200], {"age": "numeric"}, FIELDS, window="1d", **AGE_GROUPS)
    assert_german_fairness(report.results)


@pytest.mark.parametrize(
    "name, attribute, baseline, positive",
    [
        ("german_credit", "age_group", "30_plus", 1),
        ("bank_marketing", "marital", "married", 1),
        ("nyc_flights", "origin", "JFK", "on_time"),
    ],
)
def test_figures_agree_with_fairlearn(table, name, attribute, baseline, positive):
    frame, task = table(name), "binary" if positive == 1 else "multiclass"
    fields = FIELDS | {"label": {"from": "label", "positive": [positive]}}
    settings = {
        "window": "3mo",
        "task": task,
        "favourable": positive,
        "groups": {attribute: {"baseline": baseline}},
    }
    report = replay(frame, frame, None, fields, **settings).pooled("all")
    measures = {"parity_gap": fairlearn.selection_rate, "label_rate_gap": lambda label, _: label.mean()}
    measures |= (
        {"tpr_gap": recall_score, "fpr_gap": fairlearn.false_positive_rate} if task == "binary" else {}
    )
    outcomes = {"y_true": frame["label"] == positive, "y_pred": frame["decision"] == positive}
    by_group = fairlearn.MetricFrame(
        metrics=measures, **outcomes, sensitive_features=frame[attribute]
    ).by_group
    for group, theirs in by_group.drop(baseline).iterrows():
        ours = {metric: values(report, metric, attribute, group)[0] for metric in measures}
        assert ours == pytest.approx(dict(theirs - by_group.loc[baseline]))
        assert values(report, "impact_ratio", attribute, group) == pytest.approx(
            [theirs["parity_gap"] / by_group["parity_gap"][baseline]]
        )
        assert values(report, "share", attribute, group) == pytest.approx(
            [np.mean(frame[attribute] == group)]
        )


@pytest.mark.parametrize(
    "events, rate, other_events, other_rate",
    [(20, 0.3, 180, 0.3), (400, 0.05, 1600, 0.1), (60, 0.9, 60, 0.7)],
)
def test_intervals_cover_the_truth(random, events, rate, other_events, other_rate):
    hits, other = (
        1.0 * random.binomial(n, p, 20_000) for n, p in ((events, rate), (other_events, other_rate))
    )
    counts = (hits, np.full(len(hits), events), other, np.full(len(hits), other_events))
    for (low, high), truth in (
        (wilson(*counts[:2]), rate),
        (newcombe(*counts), rate - other_rate),
        (rate_ratio(*counts), rate / other_rate),
    ):
        assert 0.93 <= np.mean((low <= truth) & (truth <= high)) <= 0.98


def test_a_missing_attribute_is_a_group():
    window = {"g": ["a"] * 40 + ["b"] * 40 + [None] * 20, "decision": [0, 1] * 50}
    report = watch(in_windows(window), window)
    assert [values(report, "share", "g", group) for group in ("a", "b", "unknown", "other")] == [
        [0.4],
        [0.4],
        [0.2],
        [],
    ]


def test_a_small_group_raises_nothing_and_is_not_called_fair(random):
    rates = {"a": 0.3, "b": 0.3}
    frame = in_windows(*(decided(random, rates, {"a": 180, "b": 20}) for _ in range(300)))
    report = watch(frame, decided(random, rates, {"a": 1800, "b": 200}), {"baseline": "a"})
    assert np.mean(np.less(values(report, "impact_ratio", "g", "b"), 0.8)) > 0.2
    assert "fairness" not in set(report.incidents["kind"])
    assert np.mean(values(report, "too_small", "g", "b")) > 0.85
    assert values(report.pooled("all"), "too_small", "g", "b") == [0]


def test_the_limit_alerts_against_the_best_treated_even_if_the_reference_was_as_bad(random):
    rates, sizes = (
        {"big": 0.45, "best": 0.6, "worst": 0.39, "tiny": 1},
        {"big": 1400, "best": 300, "worst": 300, "tiny": 10},
    )
    reference = decided(random, rates, {group: 20 * size for group, size in sizes.items()})
    report = watch(in_windows(*(decided(random, rates, sizes) for _ in range(12))), reference)
    assert np.mean(values(report, "impact_ratio", "g", "worst")) == pytest.approx(0.65, abs=0.03)
    assert alerts(report, "impact_ratio", "g", "worst")[-1] == "fairness"
    assert "parity_gap" not in set(report.incidents["metric"])
    assert values(report, "baseline", "g", "best") == [1] * 12
    assert "g worst against best" in report.incidents.query("group == 'worst'")["what"].item()


@pytest.mark.parametrize("window", ["1d", "1w"])
def test_one_erratic_group_does_not_hide_that_others_are_past_the_limit(table, window):
    """A hundredth of direct bookings are flagged, against half of the groups', which come in bursts."""
    hotels = table("hotel_bookings").query("'2016-01-01 00:00Z' <= timestamp < '2016-12-01 00:00Z'")
    reference, fields = hotels[hotels["timestamp"] < "2016-04-01"], {"decision": "decision"}
    report = replay(hotels, reference, {}, fields, window=window, favourable=1, groups={"market_segment": {}})
    assert "Direct" in set(report.incidents.query("metric == 'impact_ratio'")["group"])


def test_intersections_and_cuts():
    frame = in_windows(
        {"sex": ["f", "f", "m", "m", None], "age": [29.9, 30, 70, "?", 20], "decision": [0, 1, 1, 1, 1]}
    ).loc[list(range(5)) * 5]
    groups = {"sex": {"baseline": "m"}, "age": {"cuts": [30, 65], "baseline": ">=65"}}
    report = replay(frame, frame, None, DECISION, favourable=1, groups=groups, intersections=[["sex", "age"]])
    shares = report.results.query("metric == 'share' and field == 'sex & age'").set_index("group")["value"]
    assert shares.to_dict() == {"f & <30": 0.2, "f & 30-65": 0.2, "m & >=65": 0.2, "unknown": 0.4}
    assert values(report, "parity_gap", "sex & age", "f & <30") == [-1]


def test_an_attribute_that_stops_coming_alerts(random):
    reference = decided(random, {"a": 0.5, "b": 0.5}, {"a": 500, "b": 500})
    report = watch(in_windows(reference | {"g": [None] * 1000}), reference)
    assert alerts(report, "share", "g", "unknown") == ["quality"]


def test_an_absent_group_has_no_series(random, drive):
    reference = pd.DataFrame({"x": 0.0, **decided(random, {"a": 0.5, "b": 0.5}, {"a": 500, "b": 500})})
    driver = drive(
        reference=reference,
        fields={"timestamp": "timestamp", **DECISION},
        favourable=1,
        groups={"g": {"baseline": "a"}},
    )
    for minute, groups in enumerate(("ab", "a")):
        for group in groups:
            driver.send(60 * minute, g=group, decision=1)
        driver.skip(120)
        assert {each.labels["group"] for each in driver.scrape().samples if "group" in each.labels} == set(
            groups
        )


def test_pooling_adds_counts(random):
    frame = in_windows(
        *(decided(random, {"a": 0.5, "b": 0.3}, {"a": 50, "b": 5 + day}) for day in range(100)), every="1D"
    )
    pooled, direct = (watch(frame, frame, window=window) for window in ("1d", "3mo"))
    pd.testing.assert_frame_equal(
        *(rows(each, "parity_gap", "g", "b").drop(columns="alert") for each in (pooled.pooled("3mo"), direct))
    )
    with pytest.raises(ConfigError, match="at least"):
        pooled.pooled("1h")


def test_a_baseline_that_does_not_exist_is_explained():
    frame = in_windows({"g": ["male", "female"], "decision": [0, 1]})
    with pytest.raises(
        ConfigError, match=r'groups\.g\.baseline: there is no group "Male"\. Did you mean "male"'
    ):
        watch(frame, frame, {"baseline": "Male"})


@pytest.mark.parametrize("share_of_b", [0.2, 0.8])
@pytest.mark.parametrize("rate_of_b, direction", [(0.3, "down"), (0.7, "up")])
def test_a_gap_alert_points_the_way_that_the_group_moved(random, share_of_b, rate_of_b, direction):
    def decided(rate_of_b):
        is_b = random.random(5000) < share_of_b
        return {
            "g": np.where(is_b, "b", "a"),
            "decision": 1 * (random.random(5000) < np.where(is_b, rate_of_b, 0.5)),
        }

    settings = {"favourable": 1, "groups": {"g": {"baseline": "a"}}}
    report = replay_weekly([decided(rate_of_b)], decided(0.5), None, {"decision": "decision"}, **settings)
    (incident,) = report.incidents.query("metric == 'parity_gap'").itertuples()
    assert incident.direction == direction and "expected" not in incident.what
    assert re.search(r"→ ([-+])", incident.what)[1] == {"down": "-", "up": "+"}[direction]
