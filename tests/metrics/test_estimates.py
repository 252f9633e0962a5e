"""Performance without labels, and which feature moved the score."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, metrics

from detectors.boosting import trees_of
from tests.support.frames import assert_same_results, in_windows, replay, rows, values
from tests.support.scored import OUTPUTS
from tests.support.tables import features_of

FEATURES = {"x": "numeric", "channel": "categorical"}


def flawed(random, count, task, brokers=0.1):
    """The model does badly on brokers' cases, and its score gives no sign of that."""
    x, is_broker = random.normal(size=count), random.random(count) < brokers
    frame = pd.DataFrame({"x": x, "channel": np.where(is_broker, "broker", "web")})
    score = 1 / (1 + np.exp(-3 * x))
    if task == "regression":
        return frame.assign(score=x, label=x + random.normal(size=count) * np.where(is_broker, 3, 1))
    label = 1 * (random.random(count) < np.where(is_broker, 0.4, score))
    if task == "binary":
        return frame.assign(score=score, decision=1 * (x > 0), label=label)
    return frame.assign(
        score=np.maximum(score, 1 - score),
        decision=np.where(x > 0, "b", "a"),
        label=np.array(["a", "b"])[label],
    )


TRUTHS = {
    "accuracy": lambda own: np.mean(own["decision"] == own["label"]),
    "precision": lambda own: metrics.precision_score(own["label"], own["decision"]),
    "recall": lambda own: metrics.recall_score(own["label"], own["decision"]),
    "auc": lambda own: metrics.roc_auc_score(own["label"], own["score"]),
    "mae": lambda own: metrics.mean_absolute_error(own["label"], own["score"]),
    "rmse": lambda own: metrics.root_mean_squared_error(own["label"], own["score"]),
}
ESTIMATED = {
    "binary": ["accuracy", "precision", "recall", "auc"],
    "multiclass": ["accuracy"],
    "regression": ["mae", "rmse"],
}


def replayed(frame, reference, task):
    fields = {name: name for name in OUTPUTS if name in reference}
    return replay(frame, reference, FEATURES, fields, task=task)


@pytest.mark.parametrize("task", ESTIMATED)
def test_estimates_follow_a_new_mix_and_alert_with_no_label(random, task):
    windows = [flawed(random, 20_000, task, brokers) for brokers in [0.1] * 4 + [0.6] * 2]
    report = replayed(in_windows(*windows).assign(label=None), flawed(random, 40_000, task), task)
    for metric in ESTIMATED[task]:
        assert values(report, f"estimated_{metric}") == pytest.approx(
            [*map(TRUTHS[metric], windows)], rel=0.05
        )
    assert f"estimated_{ESTIMATED[task][0]}" in set(report.incidents["metric"])
    assert report.changes[["severity", "cause"]].to_numpy().tolist() == [["critical", "inputs"]]


@pytest.mark.parametrize("task", ESTIMATED)
def test_intervals_hold_what_the_labels_then_show(random, task):
    windows = [flawed(random, 400, task, 0.3) for _ in range(100)]
    report = replayed(in_windows(*windows).assign(label=None), flawed(random, 20_000, task), task)
    for metric in ESTIMATED[task]:
        found, truth = rows(report, f"estimated_{metric}"), np.array([*map(TRUTHS[metric], windows)])
        assert np.mean((found["low"] <= truth) & (truth <= found["high"])) >= 0.88, metric


def test_resampled_rows_are_not_blamed_on_the_concept(table):
    hotels = table("hotel_bookings").sample(frac=1, random_state=0)
    reference, rest = hotels[:20_000], hotels[20_000:]
    current = rest.sample(
        20_000, replace=True, weights=1 + 9 * (rest["market_segment"] == "Online TA"), random_state=0
    )
    report = replay(
        in_windows(current.drop(columns="timestamp")),
        reference.drop(columns="timestamp"),
        features_of(hotels),
        OUTPUTS,
    )
    (inputs,), (concept,) = (
        values(report, f"accuracy_change_from_{cause}") for cause in ("inputs", "concept")
    )
    assert inputs < -0.02 and abs(concept) < 0.012


def test_the_order_of_the_reference_does_not_matter(random):
    reference, frame = flawed(random, 70_000, "binary"), in_windows(flawed(random, 1000, "binary", 0.5))
    assert_same_results(*(replayed(frame, own, "binary").results for own in (reference, reference[::-1])))


def test_score_impact_is_what_each_move_does_to_a_linear_score(random):
    def scored(count, a=0.0, b=0.0):
        frame = pd.DataFrame({"a": random.normal(a, 1, count), "b": random.normal(b, 1, count)})
        return frame.assign(score=2 * frame["a"] - 0.2 * frame["b"])

    report = replay(
        in_windows(*(scored(2000) for _ in range(4)), scored(20_000, 0.3, 1)),
        scored(20_000),
        dict.fromkeys("ab", "numeric"),
        {"score": "score"},
    )
    assert [values(report, "score_impact", name)[-1] for name in "ab"] == pytest.approx([0.6, -0.2], rel=0.15)
    assert (
        report.changes["field"][0] == "a" and values(report, "psi", "b")[-1] > values(report, "psi", "a")[-1]
    )


def test_trees_as_arrays_predict_what_scikit_learn_does(random):
    codes = {name: random.integers(0, 30, 5000) for name in "abc"}
    inputs = {name: 1.0 * random.permutation(30) for name in codes}
    table = np.column_stack([inputs[name][codes[name]] for name in codes])
    target = np.sin(table[:, 0] / 5) * (table[:, 1] > 10)
    boosted = ensemble.HistGradientBoostingRegressor(max_iter=20, max_leaf_nodes=8, min_samples_leaf=900).fit(
        table, target
    )
    start, nodes = np.full(30, target.mean()), [tree.nodes for (tree,) in boosted._predictors]
    assert trees_of(inputs, start, nodes).predict(codes) == pytest.approx(boosted.predict(table), abs=0.003)
