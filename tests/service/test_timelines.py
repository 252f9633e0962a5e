"""Windows of 60 s with 5 s of grace, on events a day old, unless a test says otherwise."""

import json
import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stream.events.batch import RawBatch
from stream.events.casts import to_numbers
from stream.events.decoding import Decoder
from stream.events.tally import Tally
from stream.service.service import Service
from stream.sources.kafka.interface import TopicPartition
from stream.sources.memory import MemoryConsumer
from tests.support.driver import START_MS
from tests.support.frames import assert_same_results, in_windows, replay, values

DAY_S = 86_400
ANYTHING = (
    st.none()
    | st.floats()
    | st.integers()
    | st.text(max_size=4)
    | st.sampled_from([START_MS, "ours", [1], "2026-01-01"])
)
RECORDS = st.dictionaries(st.sampled_from(["timestamp", "x", "kind"]), ANYTHING).map(
    lambda each: json.dumps(each).encode()
)
pytestmark = pytest.mark.on_each_store


def test_a_slow_partition_holds_the_window_open(drive):
    driver = drive(partitions=2)
    for _ in range(10):
        driver.send(20, partition=1)
        driver.send(70, partition=0)
    assert driver.closed() == {}
    for _ in range(4):
        driver.send(65, partition=1)
        driver.send(70, partition=0)
    assert driver.closed() == {0: 10}


def test_a_slow_replay_beside_a_silent_partition_closes_no_window_early(drive):
    driver = drive(partitions=2, window="1h", grace="1m", wall_s=30 * DAY_S)
    for number in range(300):
        driver.produce(number * 11)
        driver.skip(3)
        if number == 100:
            driver.send(0, timestamp="2099-01-01T00:00:00Z")
    assert driver.closed() == {}
    driver.skip(3600)
    scrape = driver.scrape()
    assert driver.closed() == {0: 300}
    assert (scrape("rejected_events_total", reason="future_timestamp"), scrape("late_events_total")) == (1, 0)


def test_a_partition_that_nobody_reads_holds_windows_open(drive, monkeypatch):
    driver = drive(partitions=2)
    monkeypatch.setattr(MemoryConsumer, "assignment", lambda _: [TopicPartition("events", 0)])
    driver.restart()
    driver.send(10)
    driver.send(500)
    driver.skip(600)
    assert driver.closed() == {}


def test_an_idle_mark_from_an_owner_that_died_closes_no_window(drive, monkeypatch):
    driver = drive(partitions=2)
    driver.wait(5)
    with monkeypatch.context() as patch:
        patch.setattr(MemoryConsumer, "assignment", lambda _: [TopicPartition("events", 0)])
        driver.restart()
        for at_s, partition in ((10, 1), (10, 0), (70, 0)):
            driver.send(at_s, partition)
        driver.wait(8)
    driver.restart()
    driver.wait(8)
    assert (driver.closed(), driver.scrape()("late_events_total")) == ({0: 2}, 0)


def test_the_watermark_never_passes_the_wall_clock(drive):
    driver = drive(wall_s=10)
    driver.send(10)
    driver.send(7200)
    driver.wait(30)
    assert driver.closed() == {}
    driver.wait(30)
    assert driver.closed() == {0: 1}


def test_a_window_first_seen_behind_the_watermark_is_judged(drive):
    driver = drive()
    driver.send(600)
    driver.skip(120)
    driver.send(10)
    driver.wait(10)
    assert driver.closed() == {0: 1, 600: 1}
    assert driver.scrape()("window_end_timestamp_seconds") == START_MS / 1000 + 660


def test_a_nightly_unsorted_batch_is_judged_whole(drive):
    driver, random = (
        drive(partitions=2, window="1h", grace="1m", wall_s=DAY_S + 7200),
        np.random.default_rng(0),
    )
    for day in range(2):
        for chunk in np.split(random.permutation(np.arange(0, DAY_S, 36)), 8):
            for at_s in chunk:
                driver.produce(day * DAY_S + int(at_s), partition=int(random.integers(2)))
            driver.wait(20)
            driver.restart()
        driver.skip(DAY_S - 162)
    assert driver.closed() == {hour * 3600: 100 for hour in range(48)}
    assert driver.scrape()("late_events_total") == 0


def test_a_stuck_clock_does_not_hold_later_windows_for_ever(drive):
    driver = drive()
    driver.send(10, count=2000)
    for second in range(60, 200, 4):
        driver.produce(10)
        driver.send(second)
    assert 60 in driver.closed()


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Tokyo"])
def test_spellings_of_one_moment_fall_in_one_window(drive, monkeypatch, caplog, zone):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        driver = drive()
        spellings = ["2026-01-01T00:00:00Z", "2026-01-01T09:00:00+09:00", "2026-01-01 00:00:00"]
        for timestamp in (*spellings, START_MS // 1000, START_MS, START_MS * 1000, "03-04-2026"):
            driver.produce(0, timestamp=timestamp)
        driver.wait(80)
    time.tzset()
    assert driver.closed() == {0: 6}
    assert driver.scrape()("rejected_events_total", reason="ambiguous_timestamp") == 1
    assert "partition 0 offset 6" in caplog.text and "fields.timestamp.format" in caplog.text


def test_without_a_timestamp_field_the_records_time_is_used(drive):
    driver = drive(fields={}, wall_s=130)
    driver.send(0)
    driver.skip(120)
    assert driver.closed() == {120: 1}


def test_the_declared_type_wins(drive, tmp_path):
    (tmp_path / "reference.csv").write_text("tier,postcode\n2,01\n2,1\n2,01\n2,1\n")
    driver = drive()
    features = {"tier": "categorical", "postcode": "categorical"}
    driver.restart({"m": {"reference": {"file": "reference.csv"}, "features": features}})
    for tier in (2, 2.0, "2"):
        driver.send(0, tier=tier, postcode="01")
    driver.skip(120)
    assert values(driver.report(), "psi", "tier") == [0]
    assert values(driver.report(), "unseen_rate", "postcode") == [0]
    assert values(driver.report(), "psi", "postcode")[0] > 4  # all are 01, and none is 1


def drifting(windows=12):
    random = np.random.default_rng(1)
    return in_windows(
        *({"x": random.normal(0.4 * (4 <= at < 8), 1, 150).round(6)} for at in range(windows)), every="1min"
    )


def test_restarts_change_no_figure(drive, tmp_path):
    driver, frame = drive(), drifting()
    for start in range(0, len(frame), 170):
        driver.produce_frame(frame[start : start + 170])
        driver.service.step()
        driver.restart()  # with records polled but not written
        driver.wait(4)
    driver.skip(120)
    replayed = replay(frame, pd.read_parquet(tmp_path / "reference.parquet"), {"x": "numeric"}, window="1m")
    assert_same_results(driver.report().results, replayed.results)
    assert_same_results(driver.report().incidents, replayed.incidents)
    assert driver.scrape()("alerts_total", kind="data") == len(replayed.incidents) == 1


def test_a_batch_that_another_process_counted_is_dropped(drive):
    driver = drive()
    driver.wait(1)
    driver.produce(10, count=100)
    frozen = driver.service
    frozen.step()
    driver.service = Service(driver.config, driver.store, driver.broker, driver.clock)
    driver.wait(2)
    assert driver.findings().tally.events == 100
    driver.service = frozen
    driver.wait(2)
    driver.skip(120)
    assert driver.closed() == {0: 100}


def test_a_write_by_the_last_owner_during_a_takeover_is_not_taken_for_a_loss(drive, monkeypatch):
    driver, end_offsets = drive(), MemoryConsumer.end_offsets
    last_owner = driver.service
    driver.send(10, count=5)

    def overtaken_at_once(consumer, partitions):
        ends = end_offsets(consumer, partitions)
        if partitions:
            monkeypatch.undo()
            driver.produce(10, count=3)
            while not last_owner.step():
                pass
        return ends

    monkeypatch.setattr(MemoryConsumer, "end_offsets", overtaken_at_once)
    driver.restart()
    driver.wait(2)
    assert (driver.scrape()("events_total"), driver.scrape()("lost_offsets_total")) == (8, 0)


def test_a_model_added_later_reads_from_the_start(drive):
    driver = drive()
    driver.send(10, count=5)
    driver.restart({"m": {}, "later": {"window": "2m"}})
    driver.send(70, count=3)
    driver.skip(200)
    assert (driver.closed(), driver.closed("later")) == ({0: 5, 60: 3}, {0: 8})


def test_the_stored_plan_wins_until_the_config_names_another_reference(drive, tmp_path):
    driver = drive()
    driver.send(10, count=300, x=9)
    driver.skip(120)
    pd.DataFrame({"x": [9.0] * 300, "y": [1.0] * 300}).to_parquet(tmp_path / "reference.parquet")
    driver.restart({"m": {"grace": "6s"}})
    driver.send(70, count=300, x=9)
    driver.skip(120)
    assert driver.scrape().status == "alerting"
    (tmp_path / "reference.parquet").rename(tmp_path / "new.parquet")
    driver.restart({"m": {"features": {"y": "numeric"}, "window": "5m", "reference": "new.parquet"}})
    driver.send(130, count=300, y=1)
    driver.send(20, x=9)
    driver.skip(400)
    assert driver.closed() == {0: 301, 60: 300, 120: 300}
    assert values(driver.report(), "mean", "x") == [9, 9]
    assert values(driver.report(), "psi", "y") == [0]
    assert driver.scrape().status == "ok"


def test_offsets_that_expired_unread_are_reported(drive, caplog):
    driver = drive()
    driver.send(10, count=5)
    driver.produce(20, count=10)
    driver.broker.forget({TopicPartition("events", 0): 12})
    driver.restart()
    driver.wait(1)
    assert (driver.scrape()("lost_offsets_total"), driver.scrape()("events_total")) == (7, 8)
    assert "expired unread" in caplog.text


def test_refusals_are_logged_at_a_limited_rate_and_without_content(drive, caplog):
    driver = drive()
    for _ in range(20):
        driver.broker.send("events", [json.dumps(["private"]).encode()])
        driver.wait(1)
    assert caplog.text.count("not_an_object") == 1 and "private" not in caplog.text
    assert driver.scrape()("rejected_events_total", reason="not_an_object") == 20


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.none() | st.binary(max_size=9) | RECORDS, max_size=20))
def test_read_equals_counted_plus_refused_plus_skipped(drive, records):
    driver = drive(where={"kind": "ours"})
    for model in driver.store.model_names():  # each example gets a broker of its own, and so starts afresh
        with driver.store.write(model) as transaction:
            transaction.forget_partitions("events")
            transaction.tally = Tally()
    driver.restart()
    driver.broker.send("events", records)
    driver.wait(1)
    tally = driver.findings().tally
    assert tally.events + tally.refused.total() + tally.skipped.total() == len(records)


def test_a_message_with_many_rows_counts_each_once_under_its_own_plan(drive, tmp_path, monkeypatch):
    decode = Decoder.decode

    def with_three_rows(decoder, messages):
        """Each message gives its own row, one with no time, and one a minute later."""
        raw = decode(decoder, messages)
        rows = np.repeat(np.arange(len(raw.records)), 3)
        columns = {column: values.take(rows) for column, values in raw.columns.items()}
        for column in (column for column in columns if column.role == "time"):
            later_ms = np.tile([0, np.nan, 60_000], len(raw.records))
            columns[column] = pa.array(to_numbers(columns[column]) + later_ms, from_pandas=True).cast(
                pa.int64()
            )
        return RawBatch(columns, raw.records[rows], raw.dropped)

    monkeypatch.setattr(Decoder, "decode", with_three_rows)
    driver = drive(reference=pd.DataFrame({"x": [0.0, 1.0], "y": [0.0, 1.0]}))
    driver.send(10, count=5, x=1)
    driver.restart({"m": {"features": {"y": "numeric"}}, "later": {}})
    driver.produce(200, y=9)
    driver.send(70, count=2, x=8, y=3)
    driver.skip(300)
    assert driver.closed() == driver.closed("later") == {0: 5, 60: 7, 120: 2, 180: 1, 240: 1}
    assert (values(driver.report(), "mean", "x"), values(driver.report(), "mean", "y")) == ([1, 3], [3, 9, 9])
    assert driver.findings().tally.refused == {"missing_timestamp": 8}


def test_a_model_that_is_ahead_keeps_its_offset_while_another_catches_up(drive):
    driver = drive()
    driver.send(10, count=2000)
    driver.restart({"m": {}, "later": {}})
    for _ in range(8):  # slow polls, so that each few hundred records are written apart
        driver.now_ms += 1100
        driver.service.step()
    driver.skip(120)
    assert driver.closed() == driver.closed("later") == {0: 2000}
