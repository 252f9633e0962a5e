"""The live page over the real service and store, on a clock that the test plays."""

import json
import re
import sqlite3
import subprocess
import sys
import urllib.request
from contextlib import ExitStack
from urllib.error import HTTPError

import pytest

from stream.clock import wall_clock_ms
from stream.outputs.http import serving
from stream.outputs.page import history, outline
from stream.outputs.page.document import to_json
from stream.outputs.page.history import STILL_READING, History
from stream.outputs.page.live import Paced, page_routes
from stream.store.windows import SqlWindows
from tests.support.browser import in_both
from tests.support.driver import normal_reference
from tests.support.frames import as_messages
from tests.support.kafka import KafkaServer
from tests.support.processes import DRIFTGAUGE, ROOT, get, running, status_of
from tests.support.project import Project


@pytest.fixture
def server():
    with ExitStack() as stack:
        yield stack


def serve(server, driver, models=None):
    routes = page_routes(driver.store, lambda: models or driver.models, driver.clock)
    return server.enter_context(serving("127.0.0.1:0", routes))


def play_minute(driver, shift=0):
    frame = normal_reference()[:400] + shift
    driver.produce_frame(frame.assign(timestamp=driver.now_ms))
    driver.wait(1)
    driver.skip(57)


@pytest.fixture
def driver(drive):
    started = drive(wall_s=10)
    for _ in range(3):
        play_minute(started)
    return started


def shows(tab, status):
    tab.page.wait_for_selector(f'#verdict[data-status="{status}"]')
    return tab.text("#verdict h1")


@in_both
def test_a_refresh_keeps_scroll_choices_and_selected_text(driver, server, visit):
    tab = visit(serve(server, driver))
    assert shows(tab, "ok") == "No drift, and no open alert."
    tab.page.select_option("#period", "all")
    tab.page.evaluate("getSelection().selectAllChildren(byId('facts')); byId('fields-card').scrollIntoView()")
    where = "[Math.round(byId('fields-card').getBoundingClientRect().top), String(getSelection())]"
    before = tab.page.evaluate(where)
    play_minute(driver, shift=2)
    driver.wait(11)  # the page keeps an answer for up to ten seconds of the played clock
    assert shows(tab, "alerting") == "Data drift, with 1 open change since 2026-01-01 00:03 UTC."
    tab.page.wait_for_selector("#fields-note:has-text('1,600 events')")
    assert tab.page.evaluate(where) == before and "Reference" in before[1]
    tab.assert_clean()


@pytest.mark.parametrize(
    "fault, status, words",
    [
        ("silence", "stale", "not being watched"),
        ("store", "unknown", "its store"),
        ("stop", "unknown", "reached"),
    ],
)
def test_a_failing_monitor_is_not_green(driver, server, visit, tmp_path, fault, status, words):
    tab = visit(serve(server, driver))
    shows(tab, "ok")
    if fault == "silence":
        driver.skip(300)
    elif fault == "store":
        sqlite3.connect(tmp_path / "driftgauge.db").execute("DROP TABLE driftgauge_windows")
        driver.now_ms += 1000
    else:
        server.close()
    assert words in shows(tab, status)
    assert "OK" not in tab.page.title() and str(tmp_path) not in tab.page.content()


def test_every_model_comes_first_and_one_with_no_plan_is_learning(driver, server, visit):
    model = driver.config.models["m"]
    with driver.store.write("credit/web") as transaction:
        transaction.added_at_ms = driver.now_ms
    tab = visit(serve(server, driver, {"m": model, "credit/web": model}))
    assert tab.page.locator("#models .heading").all_text_contents() == ["credit/web○ Learning", "m✓ OK"]
    assert shows(tab, "learning") == "No event has come yet."
    assert json.loads(get(f"{tab.url}/page/model.json?name=credit%2Fweb"))["plans"] == []
    tab.page.click("#models a:has(b:text-is('m'))")
    tab.page.wait_for_selector("#bins .main-svg")
    tab.assert_clean()


def test_each_plan_is_drawn_against_its_own_reference(driver, server, visit):
    driver.restart({"m": {"features": {"x": {"type": "numeric", "edges": [0]}}}})
    play_minute(driver)
    tab = visit(serve(server, driver))
    tab.page.wait_for_selector("#bins :text('0 or more')")
    tab.page.select_option("#plan", index=0)
    assert "1,200 events in 3 windows" in tab.text("#scope")
    tab.assert_clean()


def test_a_chosen_window_stays_when_the_charts_come_to_pool_it(driver, server, visit, monkeypatch):
    monkeypatch.setattr(outline, "_MOST_COLUMNS", 4)
    tab = visit(serve(server, driver))
    tab.page.select_option("#period", label=(window := "2026-01-01 00:01 to 00:02 UTC"))
    for _ in range(3):
        play_minute(driver)
    driver.wait(11)
    tab.page.wait_for_selector("#scope:has-text('6 windows of 1m'):has-text('pool them')")
    assert tab.chosen("#period") == window and tab.text("#fields-note").startswith(
        f"{window}, with 400 events"
    )
    tab.assert_clean()


@pytest.mark.parametrize(
    "messages, headline, cause",
    [
        ([], "No event has come yet.", "Nothing has been read from events"),
        ([b"{oops"] * 5, "Every event is being refused.", "5 messages of events could not be used"),
    ],
)
def test_the_verdict_says_why_there_are_no_events(drive, server, visit, messages, headline, cause):
    driver = drive(wall_s=10)
    driver.broker.send("events", messages)
    driver.wait(2)
    tab = visit(serve(server, driver))
    assert tab.text("#verdict h1") == headline and cause in tab.text("#verdict")
    assert "expect_every" not in tab.page.inner_text("main")


def test_a_broker_that_goes_down_turns_the_page_stale(tmp_path, visit):
    kafka = KafkaServer.started(tmp_path)
    # Windows of a day, so that nothing but the broker's silence can make it stale.
    project, hurried = Project(tmp_path, kafka, window="1d"), ROOT / "tests/support/hurried.py"
    days = (
        normal_reference()[:400].assign(timestamp=wall_clock_ms() - ago * 86_400_000) for ago in (2, 1, 0.01)
    )
    try:
        kafka.send(
            project.topic, [line for day in days for line in as_messages(day.astype({"timestamp": int}))]
        )
        with running([sys.executable, "-P", hurried, "run"], tmp_path):
            project.scrape_when(lambda scrape: scrape("status", state="ok"))
            tab = visit(project.url)
            assert tab.text("#verdict h1").endswith("no open alert.")
            kafka.stop()
            tab.page.wait_for_selector('#verdict[data-status="stale"]', timeout=90_000)
            assert "Kafka has not answered" in tab.text("#verdict") and "Stale" in tab.page.title()
    finally:
        kafka.stop()


def test_answers_carry_the_policy_and_can_be_cached(driver, server, tmp_path):
    url = serve(server, driver)
    with urllib.request.urlopen(url) as reply:
        shell, policy = reply.read().decode(), reply.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in re.search("script-src[^;]*", policy)[0]
    with urllib.request.urlopen(f"{url}/{re.search('<script src=.([^>]*).>', shell)[1]}") as reply:
        assert "immutable" in reply.headers["Cache-Control"]
    with urllib.request.urlopen(model := f"{url}/page/model.json?name=m") as reply:
        assert str(tmp_path) not in reply.read().decode()
    with pytest.raises(HTTPError, match="304"):
        urllib.request.urlopen(
            urllib.request.Request(model, headers={"If-None-Match": reply.headers["ETag"]})
        )
    assert status_of(f"{url}/page/model.json?name=other") == 404


def test_history_is_read_in_bounded_steps_and_then_only_where_it_changed(driver, monkeypatch):
    at_once, judged, reads = History(driver.store, "m").read(), SqlWindows.between, []
    monkeypatch.setattr(SqlWindows, "between", lambda *given: reads.append(given) or judged(*given))
    monkeypatch.setattr(history, "_NUMBERS_A_READ", 1)
    kept = History(driver.store, "m")
    steps = [kept.read() for _ in range(4)]
    assert steps[0]["notes"] == [STILL_READING] and steps[0]["plans"][0]["windows"] == 1
    assert to_json(steps[2]) == to_json(at_once) and steps[3] is None and len(reads) == 3
    driver.send(20, count=50)
    assert kept.read()["plans"][0]["periods"][0]["events"] == 450 and len(reads) == 4


def test_a_slow_answer_is_shared_for_longer(monkeypatch):
    now_ms, made = [0], []
    monkeypatch.setattr("time.thread_time", lambda: len(made))

    def make():
        now_ms[0] += 1000
        made.append(now_ms[0])
        return {}

    paced = Paced(lambda: now_ms[0])
    while now_ms[0] < 160_000:
        paced.get("m", make)
        now_ms[0] += 100
    assert 5 <= len(made) <= 10


def test_the_demo_points_at_a_page_that_follows_its_story(visit, tmp_path):
    command = [*DRIFTGAUGE, "demo", "--listen", "127.0.0.1:0"]
    with running(command, tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        tab = visit(re.fullmatch(r".*status page: (\S+)\n", demo.stdout.readline())[1])
        tab.page.wait_for_selector("#changes :text('income under')", timeout=60_000)
        tab.assert_clean()
        assert "sqlite" not in tab.page.content()
        demo.terminate()  # so that it removes its folder
        demo.wait(30)
