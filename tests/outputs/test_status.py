import sqlite3

import pytest

from stream.errors import BrokerError
from stream.sources.memory import MemoryConsumer


def healthy(drive):
    driver = drive(wall_s=10)
    assert driver.scrape().status == "learning"
    driver.send(10)
    driver.skip(60)
    assert driver.scrape().status == "ok"
    return driver


def test_a_model_is_stale_when_its_producer_stops(drive):
    driver = healthy(drive)
    driver.skip(130)
    assert driver.scrape().status == "stale"


def test_a_model_is_stale_when_every_event_is_refused(drive):
    driver = healthy(drive)
    for _ in range(13):
        driver.send(0, timestamp="soon")
        driver.skip(8)
    assert driver.scrape().status == "stale"


def test_no_figure_is_served_while_the_store_is_down(drive, tmp_path):
    driver = healthy(drive)
    sqlite3.connect(tmp_path / "driftgauge.db").execute("DROP TABLE driftgauge_windows")
    scrape = driver.scrape()
    assert (scrape("store_up"), scrape.status, scrape("psi")) == (0, None, None)


def test_a_silent_broker_is_stale_long_before_a_window_is_due(drive, monkeypatch):
    driver = drive(window="1d")
    driver.wait(2)
    assert driver.service.is_ready()

    def unreachable(*_):
        raise BrokerError

    monkeypatch.setattr(MemoryConsumer, "end_offsets", unreachable)
    with pytest.raises(BrokerError):
        driver.skip(100)
    assert driver.scrape().status == "stale"
    assert driver.service.is_healthy() and not driver.service.is_ready()


def test_old_events_are_catching_up_while_they_come(drive):
    driver = drive(wall_s=30 * 86_400)
    for minute in range(20):
        driver.send(60 * minute, count=200, x=9)
    assert driver.scrape().status == "catching_up"
    driver.wait(15)
    assert driver.scrape().status == "alerting"


def test_counters_start_at_zero_and_the_open_window_is_shown(drive):
    driver = drive()
    scrape = driver.scrape()
    assert {sample.value for sample in scrape.samples if sample.name.endswith("_total")} == {0}
    assert scrape("alert_active", field="x", metric="psi") == 0
    driver.send(10, count=50)
    assert driver.scrape()("open_window_psi", field="x") > 5
    assert driver.scrape()("psi") is None
