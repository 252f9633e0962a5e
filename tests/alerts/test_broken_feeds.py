"""A broken feed is loud and is named for what it is, and an all-clear needs evidence."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detectors.sketches import (
    ID_BUCKETS,
    VALUE_CELLS,
    commonest_share,
    id_entries,
    sampled_repeats,
    value_slots,
)
from stream.errors import ConfigError
from tests.support.frames import alerts, in_windows, minutes, replay, replay_weekly, values
from tests.support.processes import driftgauge
from tests.support.scored import OUTPUTS, X, scored, with_ids
from tests.support.tables import FIELDS, features_of

FAULT_AT = pd.Timestamp("2016-05-16", tz="UTC")


@pytest.fixture(scope="module")
def hotels(table):
    return table("hotel_bookings").query("timestamp >= '2016-01-01 00:00Z'")


def replayed(hotels, frame, window="1d"):
    reference = hotels[hotels["timestamp"] < "2016-04-01"]
    settings = {"window": window, "groups": {"hotel": {}}, "favourable": 0}
    return replay(frame, reference, features_of(hotels), FIELDS | {"id": "event_id"}, **settings)


BREAKS = {
    "volume": lambda rows: rows[::10],
    "duplicate_rate": lambda rows: pd.concat([rows, rows]),
    "share": lambda rows: rows[rows["hotel"] == rows["hotel"].max()],
    "missing_rate": lambda rows: rows.assign(adr=np.nan),
    "out_of_range_rate": lambda rows: rows.assign(lead_time=24 * rows["lead_time"]),
    "repeated_value_rate": lambda rows: rows.assign(adr=83.25),
    "label_coverage": lambda rows: rows.assign(label=np.nan),
}


@pytest.mark.parametrize("metric", BREAKS)
def test_a_broken_feed_is_a_pipeline_fault_and_never_concept_drift(hotels, metric):
    frame = hotels[hotels["timestamp"] < FAULT_AT + pd.Timedelta(days=21)]
    is_after = frame["timestamp"] >= FAULT_AT
    report = replayed(hotels, pd.concat([frame[~is_after], BREAKS[metric](frame[is_after])]))
    raised = report.incidents[report.incidents["raised"] > FAULT_AT]
    assert metric in set(raised.query("kind == 'quality'")["metric"]) and "concept" not in set(raised["kind"])
    assert (
        report.diagnosis["m"].state == "pipeline_fault"
        and "do not retrain" in report.diagnosis["m"].next_step
    )


def test_a_tenth_of_prices_set_to_one_new_value_alerts_within_a_week(hotels):
    frame = hotels[hotels["timestamp"] < FAULT_AT + pd.Timedelta(days=7)]
    is_hit = (frame["timestamp"] >= FAULT_AT) & (np.arange(len(frame)) % 10 == 0)
    incidents = replayed(hotels, frame.assign(adr=frame["adr"].mask(is_hit, 83.257))).incidents
    assert incidents.query("metric == 'new_value_rate'")["field"].tolist() == ["adr"]


def test_hotel_bookings_by_the_quarter_are_not_called_unchanged(hotels):
    report = replayed(hotels, hotels, "3mo")
    assert alerts(report, "psi", "adr")[-1] == "data" and report.diagnosis["m"].state != "no_drift"


def days(random, count, rows=300):
    return in_windows(*({"x": random.normal(size=rows)} for _ in range(count)), every="1D")


def test_a_month_with_no_events_is_an_incident_and_partial_windows_at_the_ends_are_not(random):
    frame, reference = days(random, 70), {"x": random.normal(size=5000)}
    assert replay(frame[290:-290], reference, {"x": "numeric"}, window="1d").incidents.empty
    report = replay(pd.concat([frame[:6000], frame[15_000:]]), reference, {"x": "numeric"}, window="1d")
    (incident,) = report.incidents.itertuples()
    assert incident.what == "volume: 0 events came where about 9,000 were expected"
    assert incident.began == frame["timestamp"][6000] and incident.raised < incident.cleared


def test_volume_follows_the_week_and_stays_in_alert_while_it_is_low(random):
    sizes = [30 if day % 7 in (2, 3) else 600 for day in range(105)]
    sizes[35:] = [size // 10 for size in sizes[35:]]
    frame = in_windows(*({"x": random.normal(size=size)} for size in sizes), every="1D")
    marks = alerts(replay(frame, {"x": random.normal(size=5000)}, {"x": "numeric"}, window="1d"), "volume")
    assert set(marks[:35]) == {""} and set(marks[39:]) == {"quality"}


def with_default(random, rows, value):
    return {"x": np.where(random.random(rows) < 0.1, value, random.normal(size=rows).round(1))}


@pytest.mark.parametrize("window", ["1d", "6h"])
def test_a_new_value_alerts_if_it_keeps_coming_and_not_if_each_day_has_its_own(random, window):
    def incidents(defaults):
        frame = in_windows(*(with_default(random, 40, value) for value in defaults), every="1D")
        report = replay(frame, with_default(random, 5000, 0), {"x": "numeric"}, window=window)
        return report.incidents.query("kind == 'quality'"), frame["timestamp"][::40].tolist()

    assert incidents(0.001 * np.arange(60))[0].empty
    found, starts = incidents([0] * 10 + [0.05] * 20 + [0] * 15)
    (incident,) = found.itertuples()
    assert incident.what.startswith("x keeps taking one value that was rare or absent")
    assert starts[10] <= incident.began < incident.raised <= starts[18] and incident.cleared > starts[30]


def test_a_new_value_stays_in_alert_through_an_edit_and_ends_when_accepted(random, drive):
    model = {"window": "1d", "features": {"x": "numeric"}}
    driver = drive(wall_s=60 * 86_400, reference=pd.DataFrame(with_default(random, 5000, 0)), **model)
    frame = in_windows(*(with_default(random, 40, 0.05) for _ in range(40)), every="1D")
    driver.play(frame[:481])
    standing = driver.standing()
    driver.restart({"m": model | {"alerts": {"min_effect": 0.3}}})
    driver.play(frame[481:601])
    assert driver.standing() == standing and ("new_value_rate", "x") in standing
    driftgauge("accept", str(standing["new_value_rate", "x"]), "--note", "a new price", cwd=driver.folder)
    driver.play(frame[601:])
    assert not driver.standing()


def test_a_reference_that_covers_the_whole_file_is_no_all_clear(random):
    frame = days(random, 20)
    diagnosis = replay(frame, frame, {"x": "numeric"}, window="1d").diagnosis["m"]
    assert diagnosis.state == "undecided" and "Too little has been judged" in diagnosis.evidence


def test_a_shift_that_may_still_be_a_cycle_is_undecided_and_then_an_alert(random):
    frame, reference = (
        in_windows(*({"x": random.normal(0.45, 1, 600)} for _ in range(4))),
        {"x": random.normal(size=5000)},
    )
    early, later = (replay(part, reference, {"x": "numeric"}) for part in (frame[:1200], frame))
    assert early.diagnosis["m"].state == "undecided" and "differ in x" in early.diagnosis["m"].evidence
    assert (
        later.diagnosis["m"].state == "data_drift"
        and later.incidents["began"].item() == frame["timestamp"][0]
    )


def test_a_steady_stream_that_began_by_day_is_quiet_in_its_first_night_and_weekend(random):
    def hour(at):
        is_off = not 6 <= at % 24 < 22 or at // 24 in (2, 3)
        return {"x": random.normal(0.4 * is_off, 1, 500)}

    frame = in_windows(*map(hour, range(5 * 24)))[8 * 500 :]
    assert replay(frame, frame[:2000], {"x": "numeric"}).incidents.empty


def test_a_stated_range_is_held_to(random):
    ages = [random.integers(18, 90, 2000) for _ in range(3)]
    ages[2][:60] = 7
    report = replay_weekly(
        [{"age": own} for own in ages[1:]], {"age": ages[0]}, {"age": {"type": "numeric", "range": [18, 120]}}
    )
    assert values(report, "out_of_range_rate", "age") == [0, 0.03]
    assert "age outside 18 to 120: 0% → 3% of events" in set(report.incidents["what"])


@pytest.mark.on_each_store
def test_a_surge_of_skipped_events_alerts_in_the_service_and_makes_no_empty_window(drive, random):
    driver = drive(where={"version": "v7"})
    driver.play(minutes(random, *[0] * 6, version="v7"))
    driver.play(minutes(random, 0, 0, first=6, version=["v7", "V7"] * 200))
    driver.play(minutes(random, 0, first=8, version="V7"))
    driver.skip(120)
    assert list(driver.standing()) == [("skipped_rate", "")] and len(driver.closed()) == 8
    assert (driver.scrape()("skipped_rate"), driver.scrape()("diagnosis", state="pipeline_fault")) == (0.5, 1)


def test_duplicates_are_found_across_batches_and_restarts(drive, random):
    driver, frame = drive(fields={"timestamp": "timestamp", "id": "id"}), with_ids(minutes(random, 0, 0, 0))
    driver.play(frame)
    assert values(driver.report(), "duplicate_rate") == [0, 0, 0]
    driver.restart()
    driver.play(frame)
    driver.wait(10)
    assert (
        values(driver.report(), "duplicate_rate") == [0.5] * 3 and ("duplicate_rate", "") in driver.standing()
    )


@given(st.integers(1, 200_000), st.integers(1, 4))
def test_the_sample_of_ids_gives_exactly_the_copies_that_every_id_has(count, copies):
    ids = np.random.default_rng(count).integers(0, 2**64, count, np.uint64).repeat(copies)
    repeats, rows = sampled_repeats(np.bincount(*id_entries(ids), ID_BUCKETS))
    assert rows > 0 and repeats * copies == rows * (copies - 1)


@given(st.integers(200, 20_000), st.floats(0, 1))
def test_the_commonest_values_share_is_within_its_stated_bound(count, share):
    found = np.random.default_rng(count).normal(size=count)
    found[: (repeats := max(round(share * count), 1))] = 1.5
    estimate = commonest_share(np.bincount(value_slots(found) % VALUE_CELLS, minlength=VALUE_CELLS))
    assert estimate == pytest.approx(repeats / count, abs=0.7 / np.sqrt(count))


def test_a_limit_alerts_on_each_window_past_it_beside_the_alert_on_the_change(random):
    windows = [scored(random, 3000, shift=shift, concept=-3 * shift) for shift in (0, 1, 0)]
    limits = {"psi": {"max": 0.25}, "accuracy": {"min": 0.6}}
    report = replay_weekly(windows, scored(random, 8000), X, OUTPUTS, limits=limits)
    breaches = report.incidents.query("kind == 'limit'")
    assert set(breaches["metric"] + " " + breaches["field"]) == {
        "psi x",
        "psi score",
        "psi decision",
        "accuracy ",
    }
    assert breaches["cleared"].notna().all() and alerts(report, "psi", "x")[1] == "data"
    assert f"PSI of x: {values(report, 'psi', 'x')[1]:.3g}, over the limit of 0.25" in set(breaches["what"])


@pytest.mark.parametrize("metric, words", [("pis", 'Did you mean "psi"'), ("auc", "has no such figure")])
def test_a_limit_that_could_never_alert_is_refused(random, metric, words):
    with pytest.raises(ConfigError, match=f"limits.{metric}: .*{words}"):
        replay_weekly([scored(random, 300)], scored(random, 300), X, limits={metric: {"max": 1}})


@pytest.mark.on_each_store
def test_a_limit_can_be_added_to_a_running_model_and_taken_away(drive, random, tmp_path):
    driver = drive()
    driver.play(minutes(random, 0, 2))
    driver.restart({"m": {"limits": {"pis": {"max": 0.25}}}})
    assert "limits.pis" in driver.scrape().find("pending_edit_info")[0].labels["cause"]
    driver.restart({"m": {"limits": {"psi": {"max": 0.25}}}})
    driver.play(minutes(random, 2, first=2))
    active = {own.labels["kind"]: own.value for own in driver.scrape().find("alert_active", metric="psi")}
    assert active == {"data": 1, "limit": 1}
    assert "edit limits" in driftgauge("accept", 2, "--note", "no", cwd=tmp_path, expect=2).stderr
    driver.restart({"m": {}})
    driver.play(minutes(random, 2, first=3))
    assert driver.report().incidents["cleared"].isna().tolist() == [True, False]
