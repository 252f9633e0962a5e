"""The figures of a model validation, against scikit-learn and scipy on the public tables."""

import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from stream.outputs.page.detail import detail_of
from tests.support.frames import replay, values
from tests.support.tables import FIELDS

BINARY = ["german_credit", "bank_marketing", "hotel_bookings"]
RANKING_BOUND = 0.01
"""Scores are kept in bins, so figures that rank them are near. Those that count or add are exact."""


def as_one_window(frame, reference, **fields):
    roles = {role: FIELDS[role] for role in ("score", "decision", "label")} | fields
    task = "multiclass" if frame["label"].nunique() > 2 else "binary"
    return replay(frame.assign(timestamp="2026-01-01"), reference, {}, roles, task=task)


@pytest.fixture(params=BINARY)
def halves(request, table):
    """The earlier half is the reference, so the scores have drifted away from its bins."""
    frame = table(request.param)[["score", "decision", "label"]]
    return frame[len(frame) // 2 :], frame[: len(frame) // 2]


def test_gini_and_separation(halves):
    (now, _), report = halves, as_one_window(*halves)
    separation = ks_2samp(*(now["score"][now["label"] == label] for label in (0, 1))).statistic
    gini = 2 * roc_auc_score(now["label"], now["score"]) - 1
    assert values(report, "gini") == pytest.approx([gini], abs=RANKING_BOUND)
    assert values(report, "separation") == pytest.approx([separation], abs=RANKING_BOUND)


def test_calibration_and_lift_by_decile(halves):
    (now, reference), report = halves, as_one_window(*halves)
    (deciles,) = detail_of(report._models["m"])["plans"][0]["bands"]
    assert deciles["share"][-1] == pytest.approx([0.1] * 10, abs=0.03)
    # The deciles' edges are those of bins, so each is found again by the number of rows above it.
    ranked = now.sort_values("score", ascending=False)
    bands = ranked.groupby(np.repeat(np.arange(10), deciles["labelled"][0]))
    rate, predicted = bands["label"].mean(), bands["score"].mean()
    assert deciles["rate"][0] == pytest.approx(rate.tolist(), abs=1e-4)
    assert deciles["predicted"][0] == pytest.approx(predicted.tolist(), abs=1e-4)
    assert deciles["lift"][0] == pytest.approx((rate / now["label"].mean()).tolist(), abs=1e-4)
    error = np.average((rate - predicted).abs(), weights=bands.size())
    assert values(report, "calibration_error") == pytest.approx([error], abs=1e-9)
    exact = now.groupby(np.digitize(now["score"], np.quantile(reference["score"], np.arange(1, 10) / 10)))
    by_exact = (exact["label"].sum() - exact["score"].sum()).abs().sum() / len(now)
    assert error == pytest.approx(by_exact, abs=RANKING_BOUND)


def test_grades_are_cut_at_the_users_own_edges(halves):
    (now, _), edges = halves, [0.3, 0.5, 0.8]
    report = as_one_window(*halves, score={"from": "score", "edges": edges})
    grades, _ = detail_of(report._models["m"])["plans"][0]["bands"]
    expected = now.groupby(np.digitize(now["score"], edges))["label"].agg(["size", "mean"])[::-1]
    assert grades["names"][0] == "0.8 or more" and grades["labelled"][0] == expected["size"].tolist()
    assert grades["rate"][0] == pytest.approx(expected["mean"].tolist(), abs=1e-4)


def test_figures_by_class(table):
    frame = table("nyc_flights")[["score", "decision", "label"]]
    report, names = as_one_window(frame[50_000:], frame[:50_000]), sorted(frame["label"].unique())
    now = frame[50_000:]
    precision, recall, _, support = precision_recall_fscore_support(
        now["label"], now["decision"], labels=names
    )
    for metric, expected in (
        ("precision", precision),
        ("recall", recall),
        ("label_rate", support / len(now)),
    ):
        assert [values(report, metric, "label", name)[0] for name in names] == pytest.approx(
            expected, abs=1e-9
        )
