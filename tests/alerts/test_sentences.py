"""An incident's sentence is true of the reference's rows, and of those from its start to its alert."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from tests.support.frames import in_windows, replay
from tests.support.scored import OUTPUTS, scored
from tests.support.tables import FIELDS, bank_reference, features_of

NUMBER = r"[-+]?[\d,]*\.?\d+(?:e[-+]\d+)?"
RANGES = {
    "under N": lambda x, a: x < a,
    "N or less": lambda x, a: x <= a,
    "N or more": lambda x, a: x >= a,
    "over N": lambda x, a: x > a,
    "outside N to N": lambda x, a, b: (x < a) | (x > b),
    "exactly N": lambda x, a: x == a,
    "from N to under N": lambda x, a, b: (x >= a) & (x < b),
    "from N to N": lambda x, a, b: (x >= a) & (x <= b),
    "over N to under N": lambda x, a, b: (x > a) & (x < b),
    "over N to N": lambda x, a, b: (x > a) & (x <= b),
}
OF_ROWS = {
    "label_rate": lambda rows: rows["label"].mean(),
    "accuracy": lambda rows: np.mean(rows["label"] == rows["decision"]),
    "recall": lambda rows: rows.query("label == 1")["decision"].mean(),
    "precision": lambda rows: rows.query("decision == 1")["label"].mean(),
    "favourable_rate": lambda rows: rows["decision"].mean(),
    "brier": lambda rows: np.mean((rows["score"] - rows["label"]) ** 2),
    "auc": lambda rows: roc_auc_score(rows["label"], rows["score"]),
    "mae": lambda rows: np.mean(abs(rows["score"] - rows["label"])),
    "bias": lambda rows: np.mean(rows["score"] - rows["label"]),
    "false_positives": lambda rows: rows.query("label == 0")["decision"].mean(),
}
GAPS = {
    "parity_gap": "favourable_rate",
    "label_rate_gap": "label_rate",
    "tpr_gap": "recall",
    "fpr_gap": "false_positives",
}


def recount(incident, subject, rows, reference):
    metric, field = incident.metric, incident.field
    if metric in GAPS:
        own, other = (
            OF_ROWS[GAPS[metric]](rows[rows[field] == each])
            for each in (incident.group, subject.split(" against ")[1])
        )
        return 100 * (own - other)
    if metric in OF_ROWS:
        return OF_ROWS[metric](rows)
    column, words = rows[field], subject.removeprefix(f"{field} ")
    if metric == "missing_rate":
        return column.isna().mean()
    column = column.dropna() if "with a value" in incident.what else column
    if words.endswith("in a new category"):
        return np.mean(column.notna() & ~column.isin(reference[field]))
    if words.startswith("is "):
        return np.mean(column.astype(str) == words[3:])
    ends = [float(each.replace(",", "")) for each in re.findall(NUMBER, words)]
    return RANGES[re.sub(NUMBER, "N", words)](column, *ends).mean()


def assert_true_of_the_rows(report, frame, reference):
    """Returns how many sentences were recounted."""
    incidents = report.incidents.query(
        "metric not in ('concept_shift_absolute', 'impact_ratio', 'joint_drift', 'volume')"
        " and metric != 'repeated_value_rate' and not metric.str.startswith('estimated_')"
    )
    for incident in incidents.itertuples():
        if "allows no figure" in incident.what:
            continue
        period = frame[frame["timestamp"].between(incident.began, incident.raised, "left")]
        if incident.metric == "new_value_rate":
            mix = period[incident.field].value_counts(normalize=True)
            usual = reference[incident.field].value_counts(normalize=True)
            truth = 100 * mix[~mix.index.isin(usual.index[usual > 0.002])].max()
            assert float(re.search(rf"({NUMBER})%", incident.what)[1]) == pytest.approx(truth, abs=1.5)
            continue
        subject, *said = re.match(rf"(.*): ({NUMBER}%?) → ({NUMBER}%?)", incident.what).groups()
        for text, rows in zip(said, (reference, period), strict=True):
            truth = recount(incident, subject, rows, reference) * (100 if "%" in text else 1)
            digits = text.strip("%").replace(",", "")
            rounding = max(
                0.5 * 10.0 ** -len(digits.partition(".")[2]), 0.005 * abs(truth) * ("%" not in text)
            )
            assert float(digits) == pytest.approx(
                truth, abs=rounding + 0.002 * (incident.metric == "auc") + 1e-9
            ), incident.what
    return len(incidents)


SHAPES = [
    lambda x: x,
    lambda x: np.exp(10 + x).round(2),
    lambda x: np.floor(2 * x),
    lambda x: np.maximum(x, 0),
    lambda x: np.where(x < 2, 5228.1, 5099.1),
    lambda x: np.floor(3 * x) / 3,
    lambda x: 1e9 + x,
]


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.sampled_from(SHAPES),
    st.sampled_from([0, 0.3]),
    st.sampled_from([(1.5, 1), (-2, 1), (1.5, 0.1), (0.5, 3)]),
)
def test_sentences_are_true_of_generated_tables(seed, shape, missing, move):
    random = np.random.default_rng(seed)

    def table(rows, moved):
        frame, (shift, spread) = (
            scored(random, rows, shift=moved, concept=-2 * moved),
            move if moved else (0, 1),
        )
        group = random.choice(["a", "b"], rows)
        return frame.assign(
            z=np.where(
                random.random(rows) < missing * (1 + moved), np.nan, shape(random.normal(shift, spread, rows))
            ),
            c=random.choice(
                ["u", "v", "w", None], rows, p=[0.2, 0.3, 0.4, 0.1] if moved else [0.6, 0.3, 0, 0.1]
            ),
            g=group,
            decision=frame["decision"] * ((group == "a") | (random.random(rows) > moved / 2)),
        )

    reference, frame = table(2000, 0), in_windows(*(table(150, 1 * (at > 2)) for at in range(12)), every="7D")
    features = {"x": "numeric", "z": "numeric", "c": "categorical"}
    report = replay(
        frame, reference, features, OUTPUTS, window="1w", favourable=1, groups={"g": {"baseline": "a"}}
    )
    assert assert_true_of_the_rows(report, frame, reference) >= 5


def test_sentences_are_true_of_bank_marketing(table):
    bank = table("bank_marketing")
    report = replay(bank, bank_reference(bank), features_of(bank), FIELDS, window="1mo")
    assert assert_true_of_the_rows(report, bank, bank_reference(bank)) > 10
    assert (
        report.incidents.query("field == 'nr_employed'")["what"]
        .iloc[0]
        .startswith("nr_employed under 5,228.1: 0%")
    )


@pytest.mark.parametrize("window", ["3mo", "1d"])
def test_sentences_are_true_of_hotel_bookings(table, window):
    hotels = table("hotel_bookings")
    reference = hotels[hotels["timestamp"].between("2016-01-01", "2016-04-01", "left")]
    report = replay(hotels, reference, features_of(hotels), FIELDS, window=window)
    assert assert_true_of_the_rows(report, hotels, reference) > 0


def test_sentences_are_true_of_a_regression(table):
    bikes = table("bike_sharing")
    reference, fields = bikes[bikes["timestamp"] < "2012"], {name: name for name in ("score", "label")}
    report = replay(bikes, reference, features_of(bikes), fields, window="1d", task="regression")
    assert_true_of_the_rows(report, bikes, reference)
    assert {"mae", "bias"} <= set(report.incidents["metric"])


def test_a_joint_drift_sentence_gives_spearmans_correlation(random):
    def table(rows, correlation):
        return pd.DataFrame(
            random.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], rows), columns=["a", "b"]
        )

    reference, frame = table(3000, 0.7), in_windows(table(1000, -0.3))
    (what,) = replay(frame, reference, {"a": "numeric", "b": "numeric"}).incidents["what"]
    truth = [each["a"].corr(each["b"], "spearman") for each in (reference, frame)]
    assert list(map(float, re.findall(NUMBER, what))) == pytest.approx(truth, abs=0.01)


def test_inputs_are_not_called_unchanged_while_one_is_missing(random):
    report = replay(in_windows({"x": [None] * 500}), {"x": random.normal(size=500)}, {"x": "numeric"})
    assert report.diagnosis["m"].evidence.startswith("The feed has changed: x missing or invalid: 0% → 100%")
