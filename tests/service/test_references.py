"""Where a reference comes from, how it is replaced, and which events a model takes."""

import pandas as pd
import pytest

import stream
from stream.errors import ConfigError
from stream.events import json_decoder
from stream.plan import period
from tests.support.driver import START_MS
from tests.support.frames import alerts, assert_same_results, in_windows, minutes, replay, values
from tests.support.processes import driftgauge


@pytest.mark.parametrize(
    "reference", [{"first": "3m"}, {"from": "2026-01-01 00:00", "to": "2026-01-01 00:03"}]
)
def test_a_period_of_the_stream_is_the_reference_and_never_alerts(drive, random, reference):
    driver, frame = drive(), minutes(random, -1, 0, 1, 0, 0, 3)
    driver.restart({"warm": {"reference": reference}})
    driver.produce_frame(frame[:700])
    driver.wait(5)  # a pause as long as the period's rest would end it
    assert driver.scrape().status == "learning" and driver.closed("warm") == {}
    driver.restart()
    for _ in range(3):
        driver.play(frame[700:] if not _ else frame[:0])
    expected = stream.replay(frame, driver.folder / "driftgauge.yaml")
    assert_same_results(driver.report("warm").results, expected.results)
    assert alerts(expected, "psi", "x")[:3] == [""] * 3 and alerts(expected, "psi", "x")[-1] == "data"
    assert (
        "1,200 rows of the stream from 2026-01-01 00:00 UTC to"
        in driftgauge("reference", "show", cwd=driver.folder).stdout
    )


def test_the_sample_is_bounded_and_does_not_depend_on_order(random, monkeypatch):
    monkeypatch.setattr(period, "MOST_SAMPLE_ROWS", 1000)
    frame = minutes(random, 0, 0, 1, rows=30_000)
    model = {
        "window": "1m",
        "reference": {"first": "2m"},
        "fields": {"timestamp": "timestamp"},
        "features": {"x": "numeric"},
    }
    first, second = (stream.replay(each, {"models": {"m": model}}) for each in (frame, frame[::-1]))
    assert_same_results(first.results, second.results)
    assert 0.01 < values(first, "psi_noise", "x")[0] < 0.03  # that of about 1,000 rows


def test_an_empty_period_is_explained(random):
    model = {
        "window": "1m",
        "reference": {"from": "2020-01-01", "to": "2020-02-01"},
        "fields": {"timestamp": "timestamp"},
    }
    with pytest.raises(
        ConfigError, match=r"models\.m\.reference: the stream from 2020-01-01 .* holds 0 events"
    ):
        stream.replay(minutes(random, 0), {"models": {"m": model | {"features": {"x": "numeric"}}}})


@pytest.mark.on_each_store
def test_reference_set_while_the_service_runs(drive, random, tmp_path):
    driver = drive()
    driver.play(minutes(random, 2, 2))
    minutes(random, 2, rows=3000).to_csv(tmp_path / "new.csv")
    driftgauge("reference", "set", "new.csv", cwd=tmp_path)
    driver.play(minutes(random, 2, first=2))
    driver.restart()
    driver.play(minutes(random, 2, first=3))
    assert alerts(driver.report(), "psi", "x") == ["data", "data", "", ""]
    assert values(driver.report(), "psi", "x")[1] > 1 and driver.scrape().status == "ok"
    shown = driftgauge("reference", "show", cwd=tmp_path).stdout
    assert "3,000 rows of new.csv" in shown and "Before that: 5,000 rows of reference.parquet" in shown


@pytest.mark.parametrize("level", [0.7, 3])
def test_an_accepted_change_stays_closed_and_is_watched_from_its_new_level(drive, random, tmp_path, level):
    reference = pd.DataFrame({"x": random.normal(size=5000), "c": "a"})
    driver = drive(reference=reference, features={"x": "numeric", "c": "categorical"})
    driver.play(minutes(random, 0, 0, first=-2, c="a"))
    driver.play(minutes(random, level, level, level, c="b"))
    incident = driver.report().incidents.query("field == 'x'")["id"].item()
    assert (
        f"closed incident {incident}"
        in driftgauge("accept", incident, "--note", "new market", cwd=tmp_path).stdout
    )
    driver.restart()
    driver.play(minutes(random, *[level] * 10, first=3, c="b"))
    assert (
        set(alerts(driver.report(), "psi", "x")[5:]) == {""}
        and alerts(driver.report(), "unseen_rate", "c")[-1] == "quality"
    )
    driver.play(minutes(random, level + 0.7, level + 0.7, first=13, c="b"))
    assert alerts(driver.report(), "psi", "x")[-1] == "data"
    assert "accepted: new market" in driftgauge("incidents", cwd=tmp_path).stdout


def test_what_cannot_be_accepted(drive, random, tmp_path):
    reference = pd.DataFrame(
        {"x": random.normal(size=2000), "g": ["a", "b"] * 1000, "decision": [1, 0, 1, 0, 1, 1, 1, 0] * 250}
    )
    fields = {"timestamp": "timestamp", "decision": "decision"}
    driver = drive(reference=reference, fields=fields, favourable=1, groups={"g": {"baseline": "a"}})
    driver.play(in_windows(reference))
    ids = driver.report().incidents.set_index("metric")["id"]
    for incident, message in (
        (ids["impact_ratio"], "breached limit"),
        (99, "no incident 99"),
    ):
        assert message in driftgauge("accept", incident, "--note", "meant", cwd=tmp_path, expect=2).stderr


def test_models_on_one_topic_are_decoded_once_and_take_only_their_events(drive, random, monkeypatch):
    driver, decoded, decode = drive(), [], json_decoder.JsonDecoder.decode
    driver.restart(
        {"old": {"where": {"meta.version": ["v6", "v7"]}}, "canary": {"where": {"meta.version": "v8"}}}
    )
    monkeypatch.setattr(
        json_decoder.JsonDecoder, "decode", lambda *given: decoded.append(1) or decode(*given)
    )
    for version, count in (("v7", 5), ("v8", 2)):
        driver.produce(0, count=count, meta={"version": version})
    driver.produce(0, timestamp="not for either")
    driver.wait(1)
    driver.skip(120)
    assert (driver.closed("old"), driver.closed("canary"), len(decoded)) == ({0: 5}, {0: 2}, 1)
    assert driver.scrape()("skipped_events_total", model="old", reason="filter") == 3
    assert not any(each.value for each in driver.scrape().find("rejected_events_total"))


@pytest.mark.on_each_store
def test_each_segment_has_its_own_reference_and_alerts(drive, random, tmp_path):
    reference = pd.concat(
        [minutes(random, 0, rows=3000, channel="web"), minutes(random, 5, rows=3000, channel="app")]
    )
    frame = pd.concat([minutes(random, 0, channel="web"), minutes(random, 4, channel="app")])
    driver = drive(reference=reference, segments=["channel"])
    (tmp_path / "reference.parquet").unlink()
    driver.restart({"m": {"segments": ["channel"]}})
    driver.play(frame)
    assert [
        driver.scrape()("alert_active", model=f"m/channel={each}", metric="psi") for each in ("web", "app")
    ] == [0, 1]
    driftgauge("history", "--model", "m", "-o", "out.parquet", cwd=tmp_path)
    stored, replayed = (
        pd.read_parquet(tmp_path / "out.parquet"),
        replay(frame, reference, {"x": "numeric"}, window="1m", segments=["channel"]),
    )
    assert_same_results(stored, replayed.results)
    assert stored["segment"].unique().tolist() == ["", "channel=app", "channel=web"]


@pytest.mark.parametrize("start, events", [("earliest", 7), ("latest", 4), ("2026-01-02T00:01:00Z", 6)])
def test_start(drive, start, events):
    driver = drive()
    for count in (1, 2):
        driver.produce(0, count=count)
        driver.skip(100)
    driver.restart({"late": {"start": start}})
    driver.send(0, count=4)
    driver.restart()
    driver.skip(120)
    assert driver.closed("late") == {0: events}


def test_each_class_may_have_a_score(random):
    def scored(rows, power):
        late = random.random(rows) ** power
        return {"p_late": late, "p_on_time": 1 - late}

    fields = {"scores": {"late": "p_late", "on_time": "p_on_time"}}
    report = replay(
        in_windows(scored(500, 1), scored(500, 3)), scored(5000, 1), None, fields, task="multiclass"
    )
    assert alerts(report, "psi", "score.late") == ["", "prediction"]
    assert report.results["start"].min().timestamp() == START_MS / 1000


def test_windows_that_are_a_reference_files_own_rows_never_alert_but_others_of_those_dates_do(random):
    frame = minutes(random, -1, 1, 3)
    assert alerts(replay(frame, frame[:800], {"x": "numeric"}, window="1m"), "psi", "x") == ["", "", "data"]
    moved = frame.assign(x=frame["x"] + 9)
    assert alerts(replay(moved, frame[:800], {"x": "numeric"}, window="1m"), "psi", "x")[1] == "data"
