"""Verdicts follow the events, and not their arrival. Windows of 60 s, on events a day old."""

import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream.pipeline import judging
from stream.store.transaction import SqlTransaction
from tests.support.driver import START_MS, Driver, normal_reference
from tests.support.frames import assert_same_results, in_windows, minutes, replay
from tests.support.processes import driftgauge
from tests.support.scored import OUTPUTS, X, scored, with_ids

NUMERIC = {"x": "numeric"}
FIELDS = {"id": "id", "timestamp": "timestamp", **OUTPUTS}


def rest(driver):
    for seconds in (2, 120, 700, 700):
        driver.skip(seconds)
        driver.wait(6)


def assert_as_replayed(driver, replayed):
    def standing(incidents):
        kept = incidents[~incidents["withdrawn"]].drop(columns=["id", "change"])
        return kept.sort_values(["raised", "metric", "field", "group"], ignore_index=True)

    assert_same_results(driver.report().results, replayed.results)
    assert_same_results(standing(driver.report().incidents), standing(replayed.incidents))


@pytest.mark.on_each_store
def test_a_second_shard_raises_the_incident_that_replay_gives(drive, random):
    driver, shards = drive(), [minutes(random, *[0] * 40, rows=100), minutes(random, *[1] * 40, rows=400)]
    driver.produce_frame(shards[0])
    driver.wait(8)
    assert len(driver.closed()) > 30 and driver.scrape().status == "ok"
    driver.produce_frame(shards[1])
    driver.wait(10)
    assert driver.scrape().status == "alerting"
    rest(driver)
    assert_as_replayed(driver, replay(pd.concat(shards), normal_reference(), NUMERIC, window="1m"))


def test_a_quiet_partition_that_runs_three_minutes_behind_is_heard(drive, random):
    driver = drive(partitions=2, wall_s=0)
    prompt, behind = minutes(random, *[0] * 12, rows=200), minutes(random, *[2] * 12, rows=200)
    for minute in range(15):
        driver.produce_frame(prompt[200 * minute :][:200], 0)
        driver.produce_frame(behind[200 * (minute - 3) :][: 200 * (minute >= 3)], 1)
        driver.wait(3)
        driver.skip(50)
        driver.wait(5)
        assert not 6 <= minute < 12 or driver.scrape().status == "alerting"
    rest(driver)
    assert_as_replayed(driver, replay(pd.concat([prompt, behind]), normal_reference(), NUMERIC, window="1m"))


@pytest.mark.on_each_store
def test_an_incident_keeps_its_id_and_one_that_no_longer_holds_is_withdrawn(drive, random, tmp_path):
    reference = normal_reference().assign(y=random.normal(size=5000))
    driver = drive(reference=reference, features=X)
    driver.play(minutes(random, 2, 2, 2, rows=60).assign(y=lambda frame: frame["x"][::-1].to_numpy()))
    before = driver.standing()
    driver.produce_frame(minutes(random, 0, 0, 0, rows=3000).assign(y=random.normal(2, 1, 9000)))
    rest(driver)
    assert driver.standing()["psi", "y"] == before["psi", "y"] and ("psi", "x") not in driver.standing()
    assert driver.report().incidents.set_index("id").loc[before["psi", "x"], "withdrawn"]
    assert "withdrawn: judged again" in " ".join(driftgauge("incidents", cwd=tmp_path).stdout.split())


def test_late_events_are_judged_a_week_back_and_beyond_that_it_says_so(drive, random):
    driver = drive(window="1h", wall_s=10 * 86_400)
    driver.play(in_windows(*({"x": random.normal(size=40)} for _ in range(9 * 24))))
    driver.skip(4000)
    driver.produce(2 * 86_400 + 10, count=300, x=5)
    rest(driver)
    assert driver.findings().incidents[0].began_ms == START_MS + 2 * 86_400_000
    driver.produce(86_400 + 10, count=300, x=5)
    rest(driver)
    assert "300 events came too late to be judged" in driftgauge("models", "list", cwd=driver.folder).stdout


def test_an_old_checkpoint_does_not_lengthen_the_reach(drive, random):
    driver = drive(wall_s=10 * 86_400)
    driver.play(pd.concat([minutes(random, 0), minutes(random, 0, first=8 * 1440)]))
    driver.produce(10, count=300, x=5)
    rest(driver)
    tally = driver.findings().tally
    assert (tally.late, tally.judged_again, list(driver.standing())) == (300, 0, [("volume", "")])


def test_a_trickle_of_late_events_has_few_windows_judged_again(drive, random, monkeypatch):
    driver, judged, run = drive(), [], judging._run
    driver.play(minutes(random, *[0] * 200, rows=300))
    monkeypatch.setattr(judging, "_run", lambda *given: judged.append(len(given[4])) or run(*given))
    for at in range(60):
        driver.send(195 * 60 + at * 4)
        driver.skip(8)
    assert 200 <= sum(judged) < 400  # all once, as they came in one batch, and then only the last few


def test_windows_are_judged_again_from_the_oldest_change_whichever_came_last(drive, random):
    driver = drive()
    for first in range(0, 60, 20):  # so that there are checkpoints between the two changes
        driver.play(minutes(random, *[0] * 20, first=first, rows=50))
    driver.produce_frame(minutes(random, 2, first=25))
    driver.produce_frame(minutes(random, 0, first=59))
    driver.wait(10)
    assert [incident.began_ms for incident in driver.findings().incidents] == [START_MS + 25 * 60_000]


DELIVERIES = st.lists(
    st.fixed_dictionaries(
        {
            "share": st.sampled_from([0.004, 0.1, 1]),
            "windows": st.tuples(st.integers(0, 35), st.integers(1, 36)),
            "of_labels": st.booleans(),
            "is_sorted": st.booleans(),
            "partition": st.integers(0, 1),
            "pause_s": st.sampled_from([0, 8, 200, 900]),
            "restarts": st.booleans(),
        }
    ),
    min_size=2,
    max_size=6,
)
CHANGES = st.sampled_from([{}, {"shift": 1}, {"concept": 2}])


@settings(max_examples=12)
@given(DELIVERIES, st.lists(CHANGES, min_size=3, max_size=3), st.sampled_from([None, "inline", 1, 0.7]))
def test_at_rest_the_service_has_what_replay_gives(deliveries, changes, labelled):
    """The events and their labels come in shards, in any order, to any partition, between restarts."""
    random = np.random.default_rng(len(deliveries))
    reference = scored(random, 4000)
    frame = with_ids(
        in_windows(*(scored(random, 150, **changes[at // 12]) for at in range(36)), every="1min")
    )
    frame["timestamp"] += pd.to_timedelta(random.integers(0, 60, len(frame)), unit="s")
    model, labels = {"features": X, "fields": FIELDS}, None
    if labelled != "inline":
        model["fields"] = {role: name for role, name in FIELDS.items() if labelled or role != "label"}
    if labelled in (1, 0.7):
        model["labels"] = {"topic": "labels", "wait": "3h", "fields": {"label": "label", "timestamp": "at"}}
        delays = pd.to_timedelta(
            random.uniform(0, 2.9 if labelled == 1 else 4, len(frame)).round(2), unit="h"
        )
        labels = frame.assign(at=frame["timestamp"] + delays).sample(frac=labelled, random_state=0)
        frame = frame.drop(columns="label")
    unsent = {"events": frame, "labels": frame[:0] if labels is None else labels}

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(SqlTransaction, "windows_at_once", 20)  # so that a pass takes several steps
        driver = Driver(Path(folder), f"sqlite:///{folder}/s.db", 2, reference, topics={"labels": 2}, **model)
        for delivery in deliveries:
            topic = "labels" if delivery["of_labels"] and labels is not None else "events"
            rows, (first, count) = unsent[topic], delivery["windows"]
            is_sent = (first <= rows.index // 150) & (rows.index // 150 < first + count)
            is_sent &= random.random(len(rows)) < delivery["share"] * (
                0.3 + (rows["x"] > 0)
            )  # a skewed shard
            shard, unsent[topic] = rows[is_sent], rows[~is_sent]
            shard = (
                shard.sort_values("timestamp")
                if delivery["is_sorted"]
                else shard.sample(frac=1, random_state=0)
            )
            driver.produce_frame(shard, delivery["partition"], topic)
            driver.wait(7 if delivery["pause_s"] else 0.3)
            driver.skip(delivery["pause_s"]) if delivery["pause_s"] else None
            driver.restart() if delivery["restarts"] else None
        for topic, rows in unsent.items():
            driver.produce_frame(rows, 0, topic)
        rest(driver)
        with closing(driver.store):
            label_rows = None if labels is None else labels[["id", "label", "at"]]
            assert_as_replayed(driver, replay(frame, reference, label_rows=label_rows, window="1m", **model))
