"""One thing after another: edits, commands and late events, while windows are open and labels are due."""

import numpy as np
import pytest

from stream.cli import models
from stream.errors import ConfigError
from stream.service.upkeep import accept_incident, reprocess
from tests.support.driver import START_MS
from tests.support.frames import in_windows, minutes
from tests.support.processes import driftgauge
from tests.support.scored import OUTPUTS, X, scored, with_ids

UNLABELLED = {"features": X, "fields": {"id": "id", "timestamp": "timestamp", **OUTPUTS, "label": None}}
LABELLED = UNLABELLED | {"labels": {"topic": "labels", "wait": "1h", "fields": {"label": "label"}}}
BUDGET = {"alerts": {"false_alerts_per_1000_windows": 0.5}}


def decisions(random, windows, **changes):
    frames = (scored(random, 500, **changes) for _ in range(windows))
    return with_ids(in_windows(*frames, every="1min"))


def decide(driver, frame):
    driver.play(frame.drop(columns="label"))


def label(driver, frame):
    driver.produce_frame(frame[["id", "label"]], topic="labels")
    driver.wait(8)


def accept(driver, key):
    incident_id = driver.standing()[key]
    accept_incident(
        driver.config, "m", driver.store, incident_id, "meant", lambda: driver.broker, driver.clock
    )


def reprocess_from(driver, seconds):
    reprocess("m", driver.config.models["m"], driver.store, START_MS + seconds * 1000, driver.broker)


def test_labels_that_waited_for_a_reference_are_read_once_it_is_set(drive, random, tmp_path):
    driver = drive(reference=scored(random, 4000), topics={"labels": 1}, **UNLABELLED)
    (tmp_path / "reference.parquet").rename(tmp_path / "moved.parquet")
    driver.restart({"m": LABELLED})
    driver.wait(2)
    assert driver.scrape().find("pending_edit_info")
    driftgauge("reference", "set", "moved.parquet", cwd=tmp_path)
    frame = decisions(random, 6, concept=2)
    decide(driver, frame)
    label(driver, frame)
    assert driver.findings().tally.matched_labels == len(frame) and driver.scrape().status == "alerting"


def test_a_replica_follows_a_plan_that_another_has_made(drive, random):
    driver = drive(reference=scored(random, 4000), topics={"labels": 1}, **UNLABELLED)
    first, driver.service = driver.service, None
    driver.restart({"m": LABELLED})
    driver.service.close()
    driver.service, frame = first, decisions(random, 6)
    decide(driver, frame)
    label(driver, frame)
    assert driver.findings().tally.matched_labels == len(frame)


@pytest.mark.parametrize("then", ["budget", "window", "accept"])
def test_late_events_that_wait_to_be_judged_are_not_forgotten(drive, random, then):
    driver = drive(reference=scored(random, 4000), features=X)
    driver.play(minutes(random, *[0] * 20, rows=100).assign(y=random.normal(2, 1, 2000)))
    driver.produce_frame(minutes(random, *[1] * 20).assign(y=random.normal(2, 1, 8000)))
    if then == "window":
        driver.restart({"m": {"features": X, "window": "2m"}})
        driver.produce_frame(minutes(random, 0, 0, 0, first=20, rows=2, y=2))
    driver.wait(2)
    if then == "budget":
        driver.restart({"m": {"features": X} | BUDGET})
    if then == "accept":
        accept(driver, ("psi", "y"))
    driver.skip(300)
    assert ("psi", "x") in [incident.key[:2] for incident in driver.findings().incidents]


@pytest.mark.parametrize("edits", [1, 2])
def test_a_change_in_labels_that_is_accepted_after_an_edit_is_watched_from_its_new_level(
    drive, random, edits
):
    driver = drive(reference=scored(random, 8000), topics={"labels": 1}, **LABELLED)
    frame = decisions(random, 30, concept=2)
    frame.loc[12_000:, "label"] = 1 - frame["decision"]
    decide(driver, frame[:3000])
    label(driver, frame[:3000])
    for at, features in enumerate([{"x": "numeric"}, X][:edits]):
        driver.restart({"m": LABELLED | {"features": features}})
        decide(driver, frame[3000 + 3000 * at :][:3000])
    accept(driver, ("accuracy", ""))
    decide(driver, frame[3000 + 3000 * edits :])
    label(driver, frame[3000:12_000])
    assert ("accuracy", "") not in driver.standing()
    label(driver, frame[12_000:])
    assert ("accuracy", "") in driver.standing()


@pytest.mark.parametrize("edit", [{"window": "2m"}, {"features": X}], ids=["window", "feature"])
def test_a_change_that_is_accepted_before_an_edit_has_judged_is_watched_from_its_new_level(
    drive, random, edit
):
    driver = drive(reference=scored(random, 4000))
    driver.play(minutes(random, 1, 1, 1, 1))
    driver.restart({"m": edit})
    accept(driver, ("psi", "x"))
    driver.play(minutes(random, *[1] * 8, first=4).assign(y=random.normal(size=3200)))
    assert len(driver.findings().incidents) == 1
    driver.play(minutes(random, *[2] * 4, first=12).assign(y=random.normal(size=1600)))
    assert ("psi", "x") in driver.standing()


def test_a_field_that_is_accepted_beyond_its_range_is_not_raised_again_by_the_open_window(drive, random):
    driver = drive(wall_s=250)
    driver.produce_frame(minutes(random, *[100] * 5))
    driver.wait(10)
    accept(driver, ("psi", "x"))
    driver.skip(60)
    driver.wait(5)
    assert len(driver.closed()) == 5 and not driver.standing()
    driver.skip(120)
    driver.play(minutes(random, 100, 100, first=5))
    assert {incident.note for incident in driver.findings().incidents} == {"meant"}


def test_reprocessing_from_within_a_longer_window_of_an_earlier_plan_counts_nothing_twice(drive, random):
    driver = drive(window="10m")
    driver.play(minutes(random, *[0] * 10))
    driver.restart({"m": {}})
    driver.play(minutes(random, 0, 0, first=10))
    reprocess_from(driver, 7 * 60)
    driver.wait(15)
    driver.skip(120)
    assert driver.closed() == dict.fromkeys(range(0, 720, 60), 400)


def test_reprocessing_from_after_the_last_window_is_refused_and_closes_no_incident(drive, random):
    driver = drive()
    driver.play(minutes(random, 2, 2))
    with pytest.raises(ConfigError, match="no window"):
        reprocess_from(driver, 3600)
    assert driver.standing()


def test_a_model_is_not_ok_while_its_incident_waits_to_be_raised_again(drive, random):
    driver = drive()
    driver.play(minutes(random, 0, 0, 2, 2))
    reprocess_from(driver, 120)
    for _ in range(20):
        assert driver.scrape().status != "ok"
        driver.wait(1)
    assert driver.scrape().status == "alerting"


def test_reprocessing_joins_the_labels_again(drive, random):
    driver = drive(reference=scored(random, 4000), topics={"labels": 1}, **LABELLED)
    frame = decisions(random, 8, concept=2)
    decide(driver, frame)
    label(driver, frame)
    before = driver.standing()
    reprocess_from(driver, 120)
    driver.wait(15)
    driver.skip(120)
    driver.wait(8)
    assert driver.standing().keys() == before.keys() and before
    assert set(driver.report().results.query("metric == 'label_coverage'")["value"]) == {1}
    assert driver.findings().tally.labels == len(frame)


@pytest.mark.parametrize(
    "model", [{}, {"reference": {"first": "4m"}}, {"topic": "missing"}], ids=["running", "warm-up", "failed"]
)
def test_a_model_that_leaves_the_store_is_failed_and_does_not_come_back(drive, random, model):
    driver = drive(models={"m": model})
    driver.play(minutes(random, 0, 0))
    driver.store.rename("m", "new")
    driver.play(minutes(random, 0, 0, 0, 0, first=2))
    driver.skip(300)
    assert driver.store.model_names() == ["new"] and driver.scrape().status == "failed"
    assert "SIGHUP" in driver.scrape().find("failure_info")[0].labels["cause"]


def test_an_edit_that_is_undone_leaves_no_warm_up_behind(drive, random):
    driver = drive()
    driver.restart({"m": {"reference": {"first": "1h"}}})
    driver.play(minutes(random, 0, 0))
    driver.restart({"m": {}})
    driver.wait(2)
    with driver.store.read("m") as transaction:
        assert not transaction.standing.warmup and not transaction.checkpoints.starts("warmup")


@pytest.mark.parametrize("beyond", ["a week", "an edit"])
def test_a_backfill_that_is_beyond_reach_clears_no_newer_incident(drive, random, beyond):
    driver, first = drive(wall_s=10 * 86_400), 8 * 1440 if beyond == "a week" else 30
    driver.play(minutes(random, 1, 1, first=first))
    standing = driver.standing()
    if beyond == "an edit":
        driver.restart({"m": BUDGET})
    driver.play(minutes(random, *[0] * 20))
    driver.skip(120)
    tally = driver.findings().tally
    assert standing and driver.standing() == standing
    assert (len(driver.closed()), tally.late - tally.judged_again) == (22, 8000)


def test_late_labels_of_a_replaced_reference_raise_no_incident(drive, random, tmp_path):
    driver = drive(reference=scored(random, 8000), topics={"labels": 1}, **LABELLED)
    frame = decisions(random, 8, concept=2)
    decide(driver, frame[:3000])
    scored(random, 8000, concept=2).to_parquet(tmp_path / "new.parquet")
    driftgauge("reference", "set", "new.parquet", cwd=tmp_path)
    decide(driver, frame[3000:])
    driver.skip(120)
    label(driver, frame[:3000])
    assert driver.findings().tally.matched_labels == 3000 and not driver.findings().incidents


def test_a_segment_that_cannot_be_reprocessed_does_not_stop_the_others(drive, random, tmp_path, monkeypatch):
    reference = scored(random, 4000).assign(channel=["app", "web"] * 2000)
    driver = drive(reference=reference, segments=["channel"])
    driver.play(minutes(random, 0, 0, channel="web"))
    monkeypatch.setattr("stream.sources.kafka.broker_for", lambda _: driver.broker)
    with pytest.raises(ConfigError, match="m/channel=app: --from: there is no window"):
        models.reprocess("m", "2026-01-01", tmp_path / "driftgauge.yaml")
    assert driver.closed("m/channel=web") == {}
    driver.wait(15)
    driver.skip(120)
    assert driver.closed("m/channel=web") == driver.closed() == {0: 400, 60: 400}


def test_an_accepted_new_category_does_not_alert_again(drive, random):
    def traffic(new_share, first):
        kinds = np.resize(["z"] * int(10 * new_share) + ["a", "b"] * int(5 - 5 * new_share), 400)
        return minutes(random, *[0] * 5, first=first, kind=kinds)

    driver = drive(reference=traffic(0, 0).drop(columns="timestamp"), features={"kind": "categorical"})
    driver.play(traffic(0.2, 0))
    accept(driver, ("unseen_rate", "kind"))
    driver.play(traffic(0.2, 5))
    assert driver.standing() == {}
    driver.play(traffic(0.8, 10))
    assert ("unseen_rate", "kind") in driver.standing()


def test_reprocessing_keeps_labels_that_have_a_date_and_no_time(drive, random):
    labels = {"topic": "labels", "wait": "1h", "fields": {"label": "label", "timestamp": "day"}}
    driver = drive(reference=scored(random, 4000), topics={"labels": 1}, **UNLABELLED, labels=labels)
    decide(driver, frame := decisions(random, 4))
    driver.produce_frame(frame[["id", "label"]].assign(day="2026-01-01"), topic="labels")
    driver.wait(8)
    reprocess_from(driver, 120)
    driver.wait(15)
    driver.skip(120)
    driver.wait(8)
    assert driver.report().results.query("metric == 'label_coverage'")["value"].tolist() == [1] * 4


def test_an_incident_that_only_incomplete_windows_cleared_is_still_listed_as_active(drive, random):
    driver = drive(wall_s=600)
    driver.play(minutes(random, 0, 2, 2, rows=100))
    driver.produce_frame(minutes(random, 2, first=2))  # much of the traffic comes late
    driver.wait(8)
    driver.play(minutes(random, 0, 0, 0, first=3, rows=2000)[:4000])
    driver.produce_frame(minutes(random, 0, first=2, rows=300))
    driver.wait(8)
    with driver.store.read("m") as transaction:
        assert not transaction.incidents(only_open=True)
        (standing,) = transaction.standing_incidents()
    for command in ("changes", "incidents"):
        listed = driftgauge(command, "--active", cwd=driver.folder).stdout
        assert f"#{standing.id} " in listed and "none" not in listed
