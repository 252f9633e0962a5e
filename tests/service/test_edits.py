"""The reference in force is stored state, and an edit of the config touches only what it names."""

import pandas as pd
import pytest

from stream.service.upkeep import accept_incident
from stream.sources.reference import fit_rows
from stream.store import tables
from tests.support.driver import normal_reference
from tests.support.frames import alerts, in_windows, minutes, values
from tests.support.processes import driftgauge
from tests.support.scored import OUTPUTS, X, scored, with_ids

BOTH = {"features": X}
EDITS = {
    "budget": {"alerts": {"false_alerts_per_1000_windows": 0.2}},
    "effect": {"features": {"x": {"type": "numeric", "min_effect": 0.25}, "y": "numeric"}},
    "grace": {"grace": "7s"},
    "window": {"window": "2m"},
    "one more feature": {"features": X | {"z": "numeric"}},
    "one feature less": {
        "features": {"x": "numeric", "y": "numeric"},
        "fields": {"timestamp": "timestamp", "id": "z"},
    },
}


def wide(random, x, y, windows=4, first=0, rows=400):
    frame = minutes(random, *[x] * windows, first=first, rows=rows)
    return frame.assign(y=random.normal(y, 1, len(frame)), z=random.normal(0, 1, len(frame)))


def accept(driver, key):
    broker = driver.broker
    return accept_incident(
        driver.config, "m", driver.store, driver.standing()[key], "meant", lambda: broker, driver.clock
    )


def in_force(driver, model="m"):
    (series,) = driver.scrape().find("reference_fitted_timestamp_seconds", model=model)
    return series.labels["origin"], series.value


@pytest.mark.on_each_store
def test_an_edit_after_the_reference_has_left_kafka_keeps_it_and_the_incident(drive, random):
    model = BOTH | {"reference": {"first": "4m"}}
    driver = drive(models={"m": model})
    driver.play(wide(random, 0, 0))
    driver.play(wide(random, 2, 0, first=4))
    reference, standing = in_force(driver), driver.standing()
    driver.expire()
    driver.restart({"m": model | EDITS["budget"]})
    driver.play(wide(random, 2, 0, first=8))
    assert (in_force(driver), driver.standing()) == (reference, standing) and ("psi", "x") in standing

    driver.restart({"m": model | EDITS["one more feature"]})
    driver.play(wide(random, 2, 0, first=12))
    (waiting,) = driver.scrape().find("pending_edit_info")
    assert "features.z: this edit needs the reference's rows" in waiting.labels["cause"]
    assert (in_force(driver), driver.standing(), len(driver.closed())) == (reference, standing, 16)
    driver.restart({"m": model})
    driver.wait(2)
    assert not driver.scrape().find("pending_edit_info")


@pytest.mark.parametrize("edit", EDITS)
def test_a_set_reference_an_acceptance_and_an_incident_outlast_an_edit(drive, random, tmp_path, edit):
    driver = drive(reference=wide(random, -9, -9, rows=1000).drop(columns="timestamp"), **BOTH)
    wide(random, 0, 0, rows=1000).drop(columns="timestamp").to_csv(tmp_path / "new.csv")
    driftgauge("reference", "set", "new.csv", cwd=tmp_path)
    driver.play(wide(random, 1, 1))
    accept(driver, ("psi", "x"))
    reference, standing = in_force(driver), driver.standing()
    driver.restart({"m": BOTH | EDITS[edit]})
    driver.play(wide(random, 1, 1, windows=8, first=4))
    assert (in_force(driver), driver.standing()) == (reference, standing) and not driver.scrape().find(
        "pending_edit_info"
    )
    assert "new.csv" in reference[0] and list(standing) == [("psi", "y")]
    assert max(driver.closed()) >= 600 and bool(values(driver.report(), "psi", "z")) == (
        edit == "one more feature"
    )
    driver.play(wide(random, 2, 1, first=12))
    assert ("psi", "x") in driver.standing()


def test_a_feature_that_is_removed_takes_only_its_own_incident_with_it(drive, random, tmp_path):
    driver = drive(reference=wide(random, 0, 0, rows=1000).drop(columns="timestamp"), **BOTH)
    driver.play(wide(random, 1, 1))
    before = driver.standing()
    (tmp_path / "reference.parquet").unlink()
    driver.restart({"m": {}})
    driver.play(wide(random, 1, 1, first=4))
    assert driver.standing() == {("psi", "x"): before["psi", "x"]}


def test_a_stray_from_tomorrow_does_not_hold_back_a_new_reference(drive, random, tmp_path):
    driver = drive(wall_s=130)
    driver.produce(20 * 3600)
    driver.play(minutes(random, 2, 2))
    minutes(random, 2, rows=3000).drop(columns="timestamp").to_csv(tmp_path / "new.csv")
    driftgauge("reference", "set", "new.csv", cwd=tmp_path)
    driver.play(minutes(random, 2, first=2))
    assert alerts(driver.report(), "psi", "x") == ["data", "data", ""]


@pytest.mark.on_each_store
def test_a_field_that_has_left_its_range_is_accepted_and_watched_there(drive, random):
    driver = drive(reference=wide(random, 0, 0, rows=1000).drop(columns="timestamp"), **BOTH)
    driver.play(wide(random, 100, 1))
    other = driver.standing()["psi", "y"]
    accept(driver, ("psi", "x"))
    driver.play(wide(random, 100, 1, windows=8, first=4))
    assert driver.standing() == {("psi", "y"): other} and max(values(driver.report(), "psi", "x")[4:]) < 0.1
    driver.play(wide(random, 101, 1, first=12))
    assert ("psi", "x") in driver.standing()


def test_when_labels_leave_the_config_the_stored_ids_go_with_their_wait(drive, random):
    fields = {"id": "id", "timestamp": "timestamp", **OUTPUTS}
    labels = {"topic": "labels", "wait": "1h", "fields": {"label": "label"}}
    driver = drive(reference=scored(random, 4000), topics={"labels": 1}, fields=fields, labels=labels, **BOTH)
    driver.play(with_ids(in_windows(*[scored(random, 50)] * 5, every="1min")).drop(columns="label"))
    driver.restart({"m": BOTH | {"fields": {"timestamp": "timestamp", "score": "score"}}})
    driver.skip(600)
    assert driver.windows_with_ids() == 5
    driver.skip(3600)
    assert driver.windows_with_ids() == 0
    with driver.store.read("m") as transaction:
        assert not transaction.connection.execute(tables.id_index.select()).all()


def test_a_new_value_of_a_segment_is_reported_and_can_be_given_a_model(drive, random, tmp_path):
    driver = drive(reference=normal_reference().assign(channel="web"), segments=["channel"])
    frame = pd.concat(
        [
            minutes(random, *[0] * 8, rows=900, channel="web"),
            minutes(random, *[0] * 8, rows=100, channel="app"),
        ]
    )
    driver.play(frame.sort_values("timestamp"))
    assert driver.scrape()("unsegmented_events_total", model="m", field="channel") == 800

    driver.restart({"m": {"segments": {"channel": ["web", "app"]}}})
    driver.wait(2)
    (failure,) = driver.scrape().find("failure_info")
    assert failure.labels["model"] == "m/channel=app" and driver.service.is_ready()
    frame.drop(columns="timestamp").to_csv(tmp_path / "new.csv")
    driftgauge("reference", "set", "new.csv", "--model", "m/channel=app", cwd=tmp_path)
    driver.skip(130)
    driver.play(minutes(random, 2, 2, first=8, channel="app"))
    assert not driver.scrape().find("failure_info") and ("psi", "x") in driver.standing("m/channel=app")
    assert driver.scrape()("unsegmented_events_total", model="m", field="channel") == 800


def test_a_new_where_fits_every_field_to_the_rows_that_it_keeps(drive, random):
    reference = pd.concat(
        [minutes(random, 0, rows=3000, kind="a"), minutes(random, 100, rows=3000, kind="b")]
    )
    driver = drive(reference=reference.drop(columns="timestamp"))
    driver.restart({"m": {"where": {"kind": "a"}}})
    with driver.store.read("m") as transaction:
        plan = transaction.alert_set(transaction.plan_id).plan
    model = driver.config.models["m"]
    assert plan.fields == fit_rows(model, model.reference.path, 0).alert_set.plan.fields


def test_an_edit_carries_on_the_sums_of_what_it_does_not_touch(drive, random):
    driver = drive(reference=wide(random, 0, 0, rows=1000).drop(columns="timestamp"), **BOTH)
    driver.play(wide(random, 1, 0))
    standing = driver.standing()
    driver.restart({"m": {}})
    driver.play(wide(random, 1, 0, windows=2, first=4, rows=1))  # too few to raise an alert afresh
    assert driver.standing() == standing and alerts(driver.report(), "psi", "x")[-2:] == ["data"] * 2


def test_a_new_reference_closes_an_incident_even_if_it_raises_the_like(drive, random, tmp_path):
    driver = drive()
    driver.play(minutes(random, 2))
    before = driver.standing()["psi", "x"]
    minutes(random, 4, rows=3000).drop(columns="timestamp").to_csv(tmp_path / "new.csv")
    driftgauge("reference", "set", "new.csv", cwd=tmp_path)
    driver.play(minutes(random, 2, first=1))
    assert driver.standing()["psi", "x"] > before
