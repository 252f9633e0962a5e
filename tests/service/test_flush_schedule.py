"""The service rests when it can, and no window waits for that."""

import pytest

from stream.service.flush_schedule import FlushSchedule
from stream.service.tracker import Tracker
from stream.sources.kafka.interface import TopicPartition
from stream.sources.memory import MemoryConsumer
from stream.store.transaction import SqlTransaction
from tests.support.driver import START_MS


@pytest.fixture
def writes(monkeypatch):
    made, advance = [], Tracker.advance
    monkeypatch.setattr(Tracker, "advance", lambda *given: made.append(given[-1]) or advance(*given))
    return made


@pytest.mark.parametrize("wall_s", [10, 86_400], ids=["live", "old events"])
def test_an_idle_service_seldom_writes_and_still_closes_its_window_on_time(drive, writes, wall_s):
    driver = drive(window="10m", wall_s=wall_s)
    driver.send(10)
    driver.wait(594)
    assert driver.closed() == {} and driver.scrape().status == "learning"
    assert len(writes) < 70
    driver.wait(2)
    assert driver.closed() == {0: 1}


def test_an_event_after_a_rest_is_written_within_a_tick(drive):
    driver = drive(window="10m")
    driver.wait(63)
    driver.send(10)
    assert driver.scrape()("events_total") == 1


def test_a_late_event_changes_the_figures_of_the_next_scrape(drive):
    driver = drive()
    driver.send(10, count=5, x=1)
    driver.skip(120)
    assert driver.scrape()("mean", field="x") == 1
    driver.send(20, count=5, x=3)
    assert driver.scrape()("mean", field="x") == 2


def test_a_burst_after_a_rest_closes_no_window_on_a_stale_idle_mark(drive, monkeypatch):
    driver = drive(partitions=2)
    driver.send(10, partition=1)
    driver.wait(25)
    driver.produce(100, partition=0)
    driver.produce(20, partition=1)
    poll, slow = MemoryConsumer.poll, TopicPartition("events", 1)

    def poll_all_but_the_slow(consumer, timeout_s):
        position = consumer._positions.pop(slow)
        polled = poll(consumer, timeout_s)
        consumer._positions[slow] = position
        return polled

    with monkeypatch.context() as patch:
        patch.setattr(MemoryConsumer, "poll", poll_all_but_the_slow)
        driver.wait(3)
    driver.wait(10)
    assert driver.closed() == {0: 2} and driver.scrape()("late_events_total") == 0


def test_a_backlog_of_closed_windows_is_judged_without_rests(drive, monkeypatch):
    monkeypatch.setattr(SqlTransaction, "windows_at_once", 2)
    driver = drive()
    for minute in range(41):
        driver.produce(minute * 60 + 30)
    driver.wait(10)
    assert len(driver.closed()) == 40


def test_slow_writes_close_each_window_soon_after_a_short_grace(drive, monkeypatch):
    driver, advance, delays_s = drive(window="10s", grace="4s", wall_s=0), Tracker.advance, {}

    def slow_advance(*given):
        advance(*given)
        driver.now_ms += 2000

    monkeypatch.setattr(Tracker, "advance", slow_advance)
    sent_s = 0
    while (now_s := (driver.now_ms - START_MS) / 1000) < 100:
        while sent_s + 0.25 <= now_s:
            driver.produce(sent_s := sent_s + 0.25)
        delays_s = {start_s: now_s - start_s - 14 for start_s in driver.closed()} | delays_s
        driver.now_ms += 100
        driver.service.step()
    assert len(delays_s) >= 8 and max(delays_s.values()) < 5


def test_slow_writes_are_spaced_out_unless_a_window_can_close():
    assert FlushSchedule(0, 300, [60_000]).wait_ms(300, has_news=True) == 3000
    assert FlushSchedule(0, 300, [-60_000, 1000]).wait_ms(300, has_news=True) == 1000
    assert FlushSchedule(0, 300).wait_ms(-5000, has_news=False) == 0  # the clock was set back
