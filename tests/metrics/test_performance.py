import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics as sklearn

from detectors import concept_shift
from stream.errors import ConfigError
from tests.support.frames import alerts, in_windows, replay, rows, values
from tests.support.scored import OUTPUTS, X, scored
from tests.support.tables import FIELDS, bank_reference, features_of

SKLEARN = {
    "binary": {
        "accuracy": lambda each: sklearn.accuracy_score(each["label"], each["decision"]),
        "precision": lambda each: sklearn.precision_score(each["label"], each["decision"]),
        "recall": lambda each: sklearn.recall_score(each["label"], each["decision"]),
        "brier": lambda each: sklearn.brier_score_loss(each["label"], each["score"]),
        "auc": lambda each: sklearn.roc_auc_score(each["label"], each["score"]),
    },
    "multiclass": {
        "accuracy": lambda each: sklearn.accuracy_score(each["label"], each["decision"]),
        "macro_f1": lambda each: sklearn.f1_score(each["label"], each["decision"], average="macro"),
    },
    "regression": {
        "mae": lambda each: sklearn.mean_absolute_error(each["label"], each["score"]),
        "rmse": lambda each: sklearn.root_mean_squared_error(each["label"], each["score"]),
        "bias": lambda each: np.mean(each["score"] - each["label"]),
    },
}


@pytest.mark.parametrize(
    "name, task",
    [("bank_marketing", "binary"), ("nyc_flights", "multiclass"), ("bike_sharing", "regression")],
)
def test_figures_agree_with_scikit_learn(table, name, task):
    frame = table(name)
    report = replay(frame, frame[: len(frame) // 2], None, FIELDS, window="6mo", task=task)
    halves = [
        each for _, each in frame.groupby([frame["timestamp"].dt.year, frame["timestamp"].dt.month > 6])
    ]
    for metric, theirs in SKLEARN[task].items():
        assert values(report, metric) == pytest.approx(
            list(map(theirs, halves)), abs=0.002 if metric == "auc" else 1e-9
        )


def test_a_score_on_any_scale_and_text_decisions(random):
    plain = scored(random, 5000)
    lender = plain.assign(
        score=850 - 550 * plain["score"],
        decision=plain["decision"].map({0: "APPROVE", 1: "DECLINE"}),
        label=plain["label"].map({0: "repaid", 1: "default"}),
    )
    fields = {
        "score": {"from": "score", "higher": "negative"},
        "decision": {"from": "decision", "positive": "DECLINE"},
        "label": {"from": "label", "positive": "default"},
    }
    first, second = (
        replay(in_windows(plain), plain, X, OUTPUTS),
        replay(in_windows(lender), lender, X, fields),
    )
    for metric in ("accuracy", "recall", "auc", "label_rate"):
        assert values(second, metric) == pytest.approx(values(first, metric), abs=0.001)
    assert values(second, "brier") == []
    for field in ("label", "decision"):
        with pytest.raises(ConfigError, match=f"fields.{field}: the .* are not 0 and 1"):
            replay(in_windows(lender), lender, X, fields | {field: field})


def test_a_window_of_one_class_has_no_auc(random, drive):
    driver = drive(reference=scored(random, 5000), fields={"timestamp": "timestamp", **OUTPUTS})
    driver.send(0, count=40, score=0.1, decision=0, label=0)
    driver.skip(120)
    scrape = driver.scrape()
    assert [scrape(metric) for metric in ("accuracy", "auc", "precision", "recall")] == [1, None, None, None]
    assert {scrape("page_hinkley_ratio", metric=metric) for metric in ("auc", "precision", "recall")} == {0}


def test_a_model_that_improves_raises_no_alert(random):
    def window(size, accuracy):
        decision = random.integers(2, size=size)
        is_right = random.random(size) < accuracy
        return {"decision": decision, "label": np.where(is_right, decision, 1 - decision)}

    frame = in_windows(*(window(500, 0.95) for _ in range(8)))
    report = replay(frame, window(3000, 0.7), None, {"decision": "decision", "label": "label"})
    assert {"accuracy", "precision", "recall"}.isdisjoint(report.incidents["metric"])


def test_a_fall_in_accuracy_alerts(random):
    def window(size, accuracy):
        decision = random.integers(2, size=size)
        return {
            "decision": decision,
            "label": np.where(random.random(size) < accuracy, decision, 1 - decision),
        }

    frame = in_windows(*(window(100, 0.9 if at < 30 else 0.5) for at in range(32)))
    report = replay(frame, window(3000, 0.9), None, {"decision": "decision", "label": "label"})
    assert alerts(report, "accuracy") in ([""] * 30 + [first, "performance"] for first in ("", "performance"))
    assert report.incidents.query("metric == 'accuracy'")["direction"].tolist() == ["down"]


@pytest.mark.parametrize("settings", [{"labels": {"where": {"decision": 0}}}, {}])
def test_only_approved_applicants_get_a_label(random, settings):
    frame = in_windows(*(scored(random, 3000, flaw=1) for _ in range(12)))
    frame["label"] = frame["label"].where(frame["decision"] == 0)
    report = replay(frame, scored(random, 20_000, flaw=1), X, OUTPUTS, **settings)
    assert report.incidents.empty and report.diagnosis["m"].state == "no_drift"
    assert np.isnan([values(report, metric) for metric in ("accuracy", "recall", "precision", "auc")]).all()
    assert not np.isnan(values(report, "label_rate")).any()


def test_a_rare_fraud_rate_that_doubles(random):
    frame = in_windows(
        *(scored(random, 20_000, base=-6.7, concept=np.log(2) * (at >= 5)) for at in range(12))
    )
    report = replay(frame, scored(random, 300_000, base=-6.7), X, OUTPUTS)
    assert np.mean(values(report, "label_rate")[:5]) == pytest.approx(0.002, abs=0.0005)
    assert alerts(report, "label_rate")[4::3] == ["", "performance", "performance"]
    assert report.diagnosis["m"].state == "concept_drift"


def before(x):
    return 0.05 + 0.25 / (1 + np.exp((x - 80) / 10))


def after(x):
    return 1.4 * before(x) - 0.04


def test_the_worked_example_by_the_function_and_from_events(random):
    grid, expected = np.linspace(-20, 200, 2201), (0.04272, 0.03522, 0.03000)
    assert concept_shift(grid, before(grid), after(grid), stats.norm.pdf(grid, 80, 20)) == pytest.approx(
        expected, abs=1e-5
    )

    def events(chance):
        x = random.normal(80, 20, 100_000)
        return {"x": x, "score": before(x), "label": (random.random(len(x)) < chance(x)).astype(int)}

    reports = [
        replay(
            in_windows(events(after)), events(before), {"x": "numeric"}, {"score": "score", "label": "label"}
        )
        for _ in range(5)
    ]
    keys = [("concept_shift_uniform", "x"), ("concept_shift_absolute",), ("concept_shift_directional",)]
    assert [np.mean([values(report, *key) for report in reports]) for key in keys] == pytest.approx(
        expected, abs=0.003
    )
    assert {report.diagnosis["m"].state for report in reports} == {"concept_drift"}


def test_a_change_in_accuracy_is_split_by_cause(random):
    reference = scored(random, 50_000, base=-2)
    report = replay(
        in_windows(scored(random, 50_000, base=-2, shift=1), scored(random, 50_000, base=-2, concept=1)),
        reference,
        X,
        OUTPUTS,
    )
    change = np.array(values(report, "accuracy")) - np.mean(reference["decision"] == reference["label"])
    assert change.max() < -0.05
    assert values(report, "accuracy_change_from_inputs") == pytest.approx([change[0], 0], abs=0.01)
    assert values(report, "accuracy_change_from_concept") == pytest.approx([0, change[1]], abs=0.01)
    assert values(report, "estimated_accuracy")[0] == pytest.approx(values(report, "accuracy")[0], abs=0.01)


def test_a_reference_with_no_labels_takes_them_from_the_first_windows(random):
    frame = in_windows(*(scored(random, 3000, concept=1 * (at >= 5)) for at in range(8)))
    report = replay(frame, scored(random, 5000).drop(columns="label"), X, OUTPUTS)
    assert alerts(report, "concept_shift_absolute") == [""] * 5 + ["concept"] * 3
    assert (
        replay(frame[:3000], scored(random, 5000).drop(columns="label"), X, OUTPUTS).diagnosis["m"].state
        == "awaiting_labels"
    )


def test_bike_sharing_has_concept_drift_in_2012(table):
    bikes = table("bike_sharing")
    report = replay(
        bikes, bikes[bikes["timestamp"] < "2012"], features_of(bikes), FIELDS, window="1w", task="regression"
    )
    concept = rows(report, "concept_shift_absolute").set_index("start")["alert"]
    assert set(concept["2012-04-01":"2012-12-01"]) == {"concept"}
    assert report.diagnosis["m"].state in ("concept_drift", "both")


def test_bank_marketing_has_both_kinds_by_2010(table):
    bank = table("bank_marketing")
    early = bank[bank["timestamp"] < "2010"]
    assert (
        replay(early, bank_reference(bank), features_of(bank), FIELDS, window="1mo").diagnosis["m"].state
        == "both"
    )


def test_a_multiclass_concept_moves(random):
    def classes(size, drift):
        x = random.normal(size=size)
        chances = special.softmax([x, -x, np.zeros(size)], axis=0)
        truth = special.softmax([x, -x, np.full(size, drift)], axis=0)
        label = (random.random(size) > np.cumsum(truth, axis=0)).sum(axis=0)
        return pd.DataFrame(
            {"x": x, "score": chances.max(axis=0), "decision": chances.argmax(axis=0), "label": label}
        )

    report = replay(
        in_windows(classes(4000, 0), classes(4000, 1)),
        classes(10_000, 0),
        {"x": "numeric"},
        OUTPUTS,
        task="multiclass",
    )
    assert alerts(report, "concept_shift_absolute") == ["", "concept"]
    assert alerts(report, "accuracy") == ["", "performance"]


def test_the_diagnosis_claims_no_more_than_was_seen(random):
    frame, reference = in_windows(*(scored(random, 2000) for _ in range(8))), scored(random, 10_000)
    stopped = replay(frame.assign(label=frame["label"].where(frame.index < 4000)), reference, X, OUTPUTS)
    assert stopped.diagnosis["m"].evidence.startswith("The feed has changed: label coverage: 100% → 0%")
    assert replay(frame.assign(label=np.nan), reference, X, OUTPUTS).diagnosis["m"].state == "awaiting_labels"
    new_cut_off = replay(frame.assign(decision=1 * (frame["score"] > 0.8)), reference, X, OUTPUTS).diagnosis[
        "m"
    ]
    assert "no monitored feature has" in new_cut_off.evidence and "cut-off" in new_cut_off.next_step


@pytest.mark.parametrize("favourable, positive", [("Yes", "good"), ("yes", "Good")])
def test_a_misspelt_value_is_an_error(favourable, positive):
    frame = in_windows({"decision": ["yes", "no"], "label": ["good", "bad"]})
    fields = {
        "decision": {"from": "decision", "positive": "yes"},
        "label": {"from": "label", "positive": positive},
    }
    with pytest.raises(ConfigError, match="Did you mean"):
        replay(frame, frame, None, fields, favourable=favourable)
