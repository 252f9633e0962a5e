"""How the public tables are monitored, and figures known from them."""

import pytest

AGE_GROUPS = {"favourable": 1, "groups": {"age": {"cuts": [30], "baseline": ">=30"}}}
GERMAN_PSI = {"age": 0.0956456, "credit_amount": 0.1189531, "duration": 0.0449957}
FIELDS = {
    "id": "event_id",
    "timestamp": "timestamp",
    "score": "score",
    "decision": "decision",
    "label": "label",
}


def features_of(frame):
    names = [name for name in frame if name not in FIELDS.values() and not name.startswith("score_")]
    return {name: "numeric" if frame[name].dtype.kind in "if" else "categorical" for name in names}


def bank_reference(bank):
    return bank[bank["timestamp"] < "2008-09-01"]


def assert_german_fairness(results):
    def column(metric, group="<30"):
        return results.query("metric == @metric and group == @group")["value"].tolist()

    assert column("label_rate", "") == pytest.approx([0.715, 0.745, 0.655, 0.690, 0.695])
    assert column("share") == pytest.approx([0.335, 0.400, 0.385, 0.385, 0.350])
    assert column("label_rate_gap") == pytest.approx(
        [-0.042756, -0.116667, -0.135889, -0.150565, -0.102198], abs=1e-6
    )
    assert set(results[results["metric"].str.endswith("_gap")]["alert"]) == {""}
