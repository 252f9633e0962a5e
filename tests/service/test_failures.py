"""Models fail alone and say so, and a monitor that cannot see is never ok."""

from collections import deque
from threading import Event

import pandas as pd
import pytest

import stream
from stream.service import service
from stream.service.tracker import Tracker
from stream.sources.kafka.interface import TopicPartition
from tests.support.driver import START_MS
from tests.support.frames import assert_same_results, in_windows, minutes

WARM = {"reference": {"first": "3m"}}


def statuses(driver):
    return {own.labels["model"]: own.labels["state"] for own in driver.scrape().find("status") if own.value}


def cause(driver):
    (failure,) = driver.scrape().find("failure_info")
    return failure.labels["cause"]


@pytest.mark.on_each_store
def test_a_model_without_its_topic_fails_alone_and_recovers(drive, random):
    driver, other = drive(models={"m": {}, "other": {"topic": "other"}}), TopicPartition("other", 0)
    driver.play(minutes(random, 0, 0))
    assert statuses(driver) == {"m": "ok", "other": "failed"} and 'no topic "other"' in cause(driver)
    driver.broker.logs[other], driver.broker.first[other] = deque(), 0
    driver.produce_frame(minutes(random, 0), topic="other")
    for _ in range(3):
        driver.skip(50)
        driver.wait(6)
    assert statuses(driver)["other"] == "ok" and driver.closed("other") == {0: 400}


def test_a_mistyped_feature_fails_its_model_when_the_warm_up_ends_and_at_each_start(drive, random):
    driver = drive(models={"m": {}, "warm": WARM | {"features": {"ex": "numeric"}}})
    driver.play(minutes(random, *[0] * 6))
    for _ in range(2):
        for _ in range(10):
            driver.wait(2)
            assert statuses(driver) == {"m": "ok", "warm": "failed"} and "ex" in cause(driver)
        driver.restart()
    driver.restart({"m": {}, "warm": WARM})
    driver.wait(20)
    driver.skip(70)
    assert statuses(driver)["warm"] == "ok" and len(driver.closed("warm")) == 6


def test_an_error_of_ours_in_one_model_loses_nothing_and_quotes_no_event(drive, random, monkeypatch):
    driver, advance = drive(models={"m": {}, "other": {}}), Tracker.advance

    def broken(tracker, decoded, *more):
        if tracker.name == "other" and decoded:
            raise KeyError("private")
        advance(tracker, decoded, *more)

    with monkeypatch.context() as patch:
        patch.setattr(Tracker, "advance", broken)
        driver.play(minutes(random, 0, 0))
        for _ in range(20):
            driver.wait(1)
            assert statuses(driver) == {"m": "ok", "other": "failed"}
    assert "KeyError" in cause(driver) and "private" not in driver.scrape().text
    for _ in range(3):
        driver.skip(60)
        driver.wait(6)
    assert (
        driver.closed() == driver.closed("other") == {0: 400, 60: 400} and statuses(driver)["other"] == "ok"
    )


def test_a_single_run_serves_the_healthy_models(drive, random):
    driver = drive(models={"gone": {"topic": "gone"}, "m": {}, "lost": {"reference": "lost.csv"}})
    driver.produce_frame(minutes(random, 0, 0))
    driver.service.run_once(Event(), lambda _: None)
    assert driver.closed() == {0: 400, 60: 400} and driver.service.registry.failures == ["gone", "lost"]


@pytest.mark.parametrize("stray", ["1970-01-01T00:00:05Z", "2019-05-05T00:00:00Z"])
def test_a_stray_does_not_anchor_the_first_period(drive, random, stray):
    driver, frame = drive(models={"m": WARM}), minutes(random, 0, 0, 0, 0, 2)
    frame.loc[700, "timestamp"] = pd.Timestamp(stray)
    driver.play(frame)
    driver.skip(120)
    replayed = stream.replay(frame, driver.folder / "driftgauge.yaml")
    assert driver.scrape()("reference_rows") == 1199 and ("psi", "x") in driver.standing()
    # The stray's own window is past the service's retention.
    assert_same_results(
        driver.report().results, replayed.results.query("start.dt.year > 2020").reset_index(drop=True)
    )


@pytest.mark.parametrize("refused", [0, 50])
def test_a_warm_up_that_gets_nothing_says_so_and_goes_stale(drive, refused):
    driver = drive(models={"m": WARM | {"expect_every": "10m"}})
    driver.send(0, count=refused, timestamp="soon")
    driver.skip(500)
    scrape = driver.scrape()
    assert (scrape.status, scrape("warmup_events")) == ("learning", 0)
    assert scrape("rejected_events_total", reason="invalid_timestamp") == refused
    driver.restart()
    driver.skip(120)
    assert driver.scrape().status == "stale"


@pytest.mark.on_each_store
def test_a_warm_up_carries_on_after_a_restart_though_its_start_has_left_kafka(drive, random):
    driver, frame = drive(models={"m": WARM}), minutes(random, 0, 0, 0, 0)
    driver.produce_frame(frame[:800])
    driver.wait(5)  # a pause as long as the period's rest would end it
    scrape = driver.scrape()
    assert (scrape("warmup_events"), scrape("warmup_end_timestamp_seconds")) == (800, START_MS / 1000 + 180)
    driver.expire()
    driver.restart()
    driver.play(frame[800:])
    assert driver.scrape()("reference_rows") == 1200


def test_a_producer_whose_clock_runs_five_hours_ahead_is_not_ok(drive, random):
    driver = drive(window="1h", wall_s=7300)
    driver.play(in_windows(*({"x": random.normal(size=300)} for _ in range(2))))
    assert driver.scrape().status == "ok"
    driver.send(7 * 3600, count=300, x=3)
    assert driver.scrape().status == "stale"


def test_a_nightly_batch_with_dates_alone_is_judged_soon_after_it_stops(drive):
    driver = drive(window="1d", grace="1m", wall_s=86_400 + 7200)
    driver.send(0, count=300, x=3, timestamp="2026-01-01")
    driver.skip(180)
    assert driver.closed() == {0: 300} and driver.scrape().status == "alerting"


def test_a_model_that_catches_up_does_not_hold_up_the_others(drive, random, monkeypatch):
    monkeypatch.setattr(service, "_FAR_BEHIND_RECORDS", 1000)
    driver = drive()
    driver.send(10, count=30_000)
    driver.wait(2)
    driver.restart({"m": {}, "later": {}})
    driver.produce(70, count=5)
    for _ in range(6):
        driver.now_ms += 1100
        driver.service.step()
    assert (
        driver.scrape()("events_total", model="m")
        == 30_005
        > driver.scrape()("events_total", model="later")
        > 0
    )
    driver.wait(2)
    driver.send(130, count=3)
    driver.skip(120)
    assert driver.closed() == driver.closed("later") == {0: 30_000, 60: 5, 120: 3}
