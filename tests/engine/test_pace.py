"""The service rests when it can, and no window waits for that."""

import pytest

from stream.engine.pace import Pace
from stream.engine.tracker import Tracker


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


def test_an_event_after_a_rest_is_written_at_once(drive):
    driver = drive(window="10m")
    driver.wait(63)
    driver.send(10)
    assert driver.scrape()("events_total") == 1


def test_a_late_event_changes_the_figures_of_the_next_scrape(drive):
    driver = drive()
    driver.send(10, x=1)
    driver.skip(120)
    assert driver.scrape()("mean", field="x") == 1
    driver.send(20, x=3)
    assert driver.scrape()("mean", field="x") == 2


def test_slow_writes_are_spaced_out_unless_a_window_can_close():
    pace = Pace(0)
    pace.wrote(0, 300, closes_at_ms=60_000)
    assert pace.wait_ms(300, has_news=True) == 3000
    pace.wrote(0, 300, closes_at_ms=1000)
    assert pace.wait_ms(300, has_news=True) == 700
    assert pace.wait_ms(-5000, has_news=False) == 0  # the clock was set back
