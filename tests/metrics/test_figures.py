import json

import numpy as np
import pandas as pd
import pytest
from scipy import spatial, stats

from detectors import population_stability_index
from tests.support.frames import alerts, in_windows, replay, rows, values
from tests.support.tables import FIELDS, bank_reference, features_of


def test_distances_agree_with_scipy(random):
    reference = pd.DataFrame({"x": random.normal(size=4000), "c": random.choice([*"abc"], 4000)})
    current = pd.DataFrame(
        {"x": random.normal(0.1, 1, 900), "c": random.choice([*"abc"], 900, p=[0.37, 0.33, 0.3])}
    )
    report = replay(in_windows(current), reference, {"x": "numeric", "c": "categorical"})
    exact, counts = (
        stats.ks_2samp(reference["x"], current["x"]),
        [each["c"].value_counts().sort_index() for each in (reference, current)],
    )
    assert exact.statistic - 0.0125 < values(report, "ks", "x")[0] <= exact.statistic + 1e-12
    assert exact.pvalue / 2 < values(report, "p_value", "x")[0] < 0.01
    assert values(report, "p_value", "c") == pytest.approx([stats.chi2_contingency(counts).pvalue])
    assert values(report, "js_distance", "c") == pytest.approx(
        [spatial.distance.jensenshannon(*counts, base=2)]
    )
    assert values(report, "mean", "x") == pytest.approx([current["x"].mean()])


@pytest.mark.parametrize("events, size", [(20, 2000), (60, 200), (1000, 1000)])
def test_chance_stays_under_the_noise_level_95_times_in_100(random, events, size):
    over, small_p = [], []
    for _ in range(30):
        windows = ({"x": random.normal(size=events)} for _ in range(40))
        report = replay(in_windows(*windows), {"x": random.normal(size=size)}, {"x": "numeric"})
        over.append(np.greater(values(report, "psi", "x"), values(report, "psi_noise", "x")))
        small_p.append(np.less(values(report, "p_value", "x"), 0.05))
    assert 0.02 < np.mean(over) < 0.08 and np.mean(small_p) < 0.07


def test_own_edges_and_minimal_effect(random):
    reference, frame = (
        random.normal(size=50_000),
        in_windows(*({"x": random.normal(0.2, 1, 5000)} for _ in range(4))),
    )
    report = replay(frame, {"x": reference}, {"x": {"type": "numeric", "edges": [-1, 2]}})
    assert values(report, "psi", "x")[0] == pytest.approx(
        population_stability_index(reference, frame["x"][:5000], [-1, 2])
    )
    assert alerts(report, "psi", "x")[-1] == "data"
    assert replay(frame, {"x": reference}, {"x": {"type": "numeric", "min_effect": 0.6}}).incidents.empty


def correlated(random, size, correlation, shift=0):
    a, noise, c = random.normal(size=(3, size))
    return {"a": a + shift, "b": correlation * a + np.sqrt(1 - correlation**2) * noise + shift, "c": c}


def test_a_flipped_correlation_is_joint_drift_and_a_shift_is_not(random):
    features = dict.fromkeys("abc", "numeric")
    report = replay(
        in_windows(correlated(random, 2000, 0.5), correlated(random, 2000, -0.5)),
        correlated(random, 20_000, 0.5),
        features,
    )
    assert values(report, "joint_drift") == pytest.approx([0, 0.96], abs=0.07)
    (incident,) = report.incidents.itertuples()
    assert incident.what.startswith("rank correlation of a and b: +0.4") and incident.direction == "down"
    shifted = replay(in_windows(correlated(random, 2000, 0.5, 2)), correlated(random, 20_000, 0.5), features)
    assert shifted.incidents["field"].tolist() == ["a", "b"]


def test_bad_values_spoil_only_their_field(random, drive):
    reference = pd.DataFrame({"x": random.normal(size=2000), "income": random.normal(size=2000)})
    driver = drive(reference=reference, features={"x": "numeric", "income": "numeric"})
    head = json.dumps({"timestamp": "2026-01-01T00:00:00Z", "x": 2})[:-1]
    tails = [
        "",
        *(f', "income": {text}' for text in ("null", "NaN", "Infinity", "1e999", '"abc"', "[1]", "5")),
    ]
    driver.broker.send("events", [f"{head}{tail}}}".encode() for tail in tails])
    driver.send(60, count=100, income=None)
    driver.skip(120)
    report = driver.report()
    assert (values(report, "missing_rate", "income"), values(report, "invalid_rate", "income")) == (
        [7 / 8, 1],
        [0.5, 0],
    )
    assert (values(report, "mean", "x")[0], values(report, "mean", "income")[0]) == (2, 5)
    assert alerts(report, "missing_rate", "income") == ["", "quality"]
    assert alerts(report, "psi", "income") == [""] * 2


def test_new_categories_have_a_rate_of_their_own(drive):
    driver = drive(
        reference=pd.DataFrame({"region": ["north", "south"] * 500}), features={"region": "categorical"}
    )
    driver.produce_frame(in_windows({"region": ["north", "south"] * 200 + ["island"] * 100}))
    driver.skip(120)
    driver.skip(120)
    before = driver.scrape()
    assert (before("unseen_rate", field="region"), before("alert_active", metric="unseen_rate")) == (0.2, 1)
    driver.produce_frame(in_windows({"region": []}, {"region": np.arange(100_000).astype(str)}, every="1min"))
    driver.wait(2)
    driver.skip(120)
    (judged,) = driver.findings().by_plan
    assert driver.scrape()("unseen_rate", field="region") == 1
    assert len(driver.scrape().find("psi")) == 1 and judged.summaries.shape[1] < 20
    assert len(driver.scrape().samples) <= len(before.samples) + 1  # the new incident


@pytest.mark.long
def test_the_delay_does_not_grow_with_the_quiet_run(random):
    quiet, events = 10_000, 50
    frame = pd.DataFrame({"x": random.normal(np.arange((quiet + 3) * events) >= quiet * events)})
    report = replay(frame, {"x": random.normal(size=5000)}, {"x": "numeric"}, window=f"{events} rows")
    assert alerts(report, "psi", "x")[quiet + 1] == "data"


def test_a_small_reference_shows_its_floor_and_is_topped_up(random, drive):
    driver = drive(reference=pd.DataFrame({"x": random.normal(size=100)}))
    floors = []
    for minute in range(4):
        driver.produce_frame(in_windows(*[{"x": []}] * minute, {"x": random.normal(size=150)}, every="1min"))
        driver.wait(1)
        driver.skip(120)
        floors.append(driver.scrape()("floor_sd", metric="psi", field="x"))
    assert floors[0] > 0.2 >= floors[2] == floors[3]
    assert driver.scrape()("thresholds_provisional") == 1


def test_the_crisis_in_bank_marketing_alerts_despite_a_noisy_reference(table):
    bank = table("bank_marketing")
    report = replay(bank, bank_reference(bank), features_of(bank), FIELDS, window="1w")
    since = dict.fromkeys(("euribor3m", "emp_var_rate", "nr_employed"), "2009-01-01") | {
        "pdays": "2009-10-12"
    }
    for field, start in since.items():
        psi = rows(report, "psi", field)
        assert set(psi[psi["start"] >= start]["alert"]) == {"data"}
    assert report.diagnosis["m"].state == "both"
    assert "provisional" not in repr(report).split("PSI")[-1]
