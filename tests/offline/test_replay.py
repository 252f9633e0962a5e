import numpy as np
import pandas as pd
import pytest

import stream
from stream.errors import ConfigError, InputError
from tests.support.frames import alerts, assert_same_results, in_windows, replay, replay_weekly, values
from tests.support.tables import FIELDS, GERMAN_PSI, features_of

X = {"x": "numeric"}


def test_a_constant_that_changes_alerts():
    report = replay(in_windows({"x": [36] * 200}, {"x": [60] * 200}), {"x": [36] * 200}, X)
    assert values(report, "psi", "x") == pytest.approx([0, 18.42], abs=0.01)
    assert alerts(report, "psi", "x") == ["", "data"]
    assert report.incidents["what"].tolist() == ["x over 36: 0% → 100% of events"]


def test_a_dominant_value_has_its_own_bin():
    report = replay(in_windows({"x": [0, 500] * 50}), {"x": [0] * 950 + [500] * 50}, X)
    assert values(report, "psi", "x") == pytest.approx([1.325], abs=0.001)


def test_a_nan_does_not_poison_the_edges():
    report = replay(in_windows({"x": range(1000, 1100)}), {"x": [*range(99), np.nan]}, X)
    assert values(report, "psi", "x")[0] > 8


@pytest.mark.parametrize("window", ["1d", "200 rows"])
def test_german_credit_moves_only_by_chance(table, window):
    credit = table("german_credit")
    report = replay(credit, credit[:200], features_of(credit), FIELDS, window=window)
    found = {name: values(report, "psi", name)[4] for name in GERMAN_PSI}
    assert found == pytest.approx(GERMAN_PSI, abs=1e-7)
    assert report.incidents.empty and set(report.results["alert"]) == {""}


def test_row_order_does_not_matter(table):
    bikes = table("bike_sharing")
    settings = {"features": features_of(bikes), "fields": FIELDS, "window": "1w", "task": "regression"}
    first, second = (
        replay(each, bikes[:8000], **settings) for each in (bikes, bikes.sample(frac=1, random_state=0))
    )
    assert_same_results(first.results, second.results)


def test_row_windows_keep_a_last_partial_one():
    report = replay(pd.DataFrame({"x": range(250)}), {"x": range(100)}, X, window="100 rows")
    psi = report.results.query("metric == 'psi'")
    assert psi["events"].tolist() == [100, 100, 50]
    assert psi["start"].dt.day.tolist() == [1, 2, 3]
    assert "Row order is not time" in repr(report)


def test_scores_and_decisions_alert_as_predictions():
    random = np.random.default_rng(0)

    def scored(rows, power):
        score = random.random(rows) ** power
        return {"p": score, "said": np.where(score > 0.5, "APPROVE", "DECLINE")}

    fields = {"score": {"from": "p"}, "decision": {"from": "said"}}
    report = replay_weekly(
        [scored(500, 1), scored(500, 3)], scored(5000, 1), None, fields, favourable="APPROVE"
    )
    assert alerts(report, "psi", "score") == alerts(report, "favourable_rate") == ["", "prediction"]
    assert set(report.incidents["direction"]) >= {"down"}


def test_what_cannot_be_measured_has_no_value():
    report = replay(in_windows({"x": [None, None]}), {"x": range(100)}, X)
    assert np.isnan(values(report, "mean", "x")[0])
    assert values(report, "missing_rate", "x") == [1]


def test_frames_as_users_have_them():
    clean = in_windows({"x": [1.0, 2.0, np.nan], "c": ["a", "2", None]})
    features = {"x": "numeric", "c": "categorical"}
    messy = clean.assign(x=[1, "2", None], c=pd.Series(["a", 2, pd.NA], dtype=object)).set_index("timestamp")
    typed = clean.astype({"x": "Int64", "c": "category"})
    for frame in (messy, typed):
        assert_same_results(replay(frame, clean, features).results, replay(clean, clean, features).results)


@pytest.mark.parametrize(
    "reference, model, message",
    [
        (
            {"income": [1]},
            {"features": {"incme": "numeric"}},
            "features.incme: the reference has no such column. Did",
        ),
        ({"x": ["$1", "$2"]}, {"features": X}, "features.x: 2 of the reference's 2 values are not numbers"),
        ({"x": [None]}, {"features": X}, "features.x: the reference has no value"),
        (
            {"d": ["yes"]},
            {"fields": {"decision": "d"}, "favourable": "yess"},
            "favourable: no decision in the",
        ),
    ],
)
def test_a_reference_that_does_not_fit_is_explained(reference, model, message):
    with pytest.raises(ConfigError) as error:
        replay(in_windows(reference), reference, **model)
    assert f"models.m.{message}" in str(error.value)


def test_a_frame_with_no_usable_event_is_an_error():
    frame = pd.DataFrame({"x": [1], "timestamp": ["soon"]})
    with pytest.raises(InputError, match=r"fields\.timestamp\.format"):
        replay(frame, frame, X)
    with pytest.raises(ConfigError, match="200 rows"):
        stream.replay(frame, {"models": {"m": {"window": "1h", "features": X}}}, reference=frame)
