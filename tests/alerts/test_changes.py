"""One cause is one change, which says what did it and what it costs."""

import io
import json
from wsgiref.util import setup_testing_defaults

import jsonschema
import numpy as np
import pandas as pd
import pytest

from stream.errors import ConfigError
from stream.outputs.api import api_routes, api_schema
from tests.support.frames import in_windows, replay
from tests.support.processes import driftgauge
from tests.support.scored import OUTPUTS
from tests.support.tables import FIELDS, features_of

FEATURES = {"income": "numeric", "debt": "numeric", "unused": "numeric", "region": "categorical"}
MODEL = {"features": FEATURES, "fields": {"timestamp": "timestamp", **OUTPUTS}}


def rows(random, count=1000, income=0.0, debt=0.0, unused=0.0, north=0.0, concept=0.0, cut_off=0.5):
    region = random.choice(["north", "south", "east"], count)
    frame = pd.DataFrame(
        {
            "income": random.normal(income, 1, count) + north * (region == "north"),
            "debt": random.normal(debt, 1, count),
            "unused": random.normal(unused, 1, count),
            "region": region,
        }
    )
    logit = 2.5 + 2 * frame["income"] - 0.5 * frame["debt"]
    score, truth = (1 / (1 + np.exp(-own)) for own in (logit, logit + concept))
    return frame.assign(score=score, decision=1 * (score > cut_off), label=1 * (random.random(count) < truth))


def story(random, *windows, every="1min"):
    return in_windows(
        *(own if isinstance(own, pd.DataFrame) else rows(random, **own) for own in windows), every=every
    )


def changes(random, *windows, every="1min", **settings):
    settings = {"window": "1m"} | settings
    return replay(
        story(random, *windows, every=every), rows(random, 10_000), FEATURES, OUTPUTS, **settings
    ).changes


def named(found):
    return list(zip(found["severity"], found["cause"], found["field"], strict=True))


@pytest.mark.parametrize(
    "fault, expected",
    [
        ({"unused": 1}, ("info", "inputs", "unused")),
        ({"income": 0.7}, ("warning", "inputs", "income")),
        ({"income": -0.7, "debt": 1, "unused": 2}, ("critical", "inputs", "income")),
        ({"cut_off": 0.9}, ("critical", "model", "")),
        ({"cut_off": 0.9, "unused": 1}, ("critical", "model", "")),
        ({"concept": -1.5}, ("critical", "concept", "score")),
        ({"concept": -1.5, "unused": 1}, ("critical", "concept", "score")),
    ],
)
def test_one_cause_is_one_change(random, fault, expected):
    assert named(changes(random, *[{}] * 3, *[fault] * 6)) == [expected]


def twins(random, count=1000, first=0.0, second=0.0):
    """Two features that are the same until they move, of which the model uses only the second."""
    common, other = random.normal(size=(2, count)).round(5)
    frame = pd.DataFrame({"first": common + first, "second": common + second, "other": other})
    return frame.assign(score=frame["second"] + 0.2 * other)


@pytest.mark.parametrize("moves", [{"first": 1.5, "second": 0.6}, {"second": 0.8}])
def test_features_that_went_together_in_the_reference_are_told_apart(random, moves):
    frame = in_windows(*(twins(random, **own) for own in [{}] * 5 + [moves] * 3))
    features = dict.fromkeys(["first", "second", "other"], "numeric")
    changes = replay(frame, twins(random, 10_000), features, {"score": "score"}).changes
    assert changes[["cause", "field"]].to_numpy().tolist() == [["inputs", "second"]]


def test_a_scorecard_with_few_distinct_rows_is_blamed_on_its_new_category(random):
    def scored(count, new=0.0):
        a, b = random.choice(3, count), random.choice(3, count, p=[0.5 - new / 2, 0.5 - new / 2, new])
        return {"a": a, "b": b, "score": 0.1 * a + 0.1 * b + 0.5 * (b == 2)}

    frame = in_windows(*(scored(1000, new) for new in [0] * 5 + [0.4] * 3))
    changes = replay(frame, scored(10_000), dict.fromkeys("ab", "categorical"), {"score": "score"}).changes
    assert changes[["cause", "field"]].to_numpy().tolist() == [["inputs", "b"]]
    assert "The score impact of b is +0.2" in changes["what"][0]


def test_one_wild_score_does_not_sway_the_blame(random):
    moved = twins(random, 300, first=1.5, second=0.6)
    moved.loc[0, "score"] = 400
    frame = in_windows(*(twins(random, 300) for _ in range(5)), moved)
    features = dict.fromkeys(["first", "second", "other"], "numeric")
    (found,) = replay(frame, twins(random, 10_000), features, {"score": "score"})._models.values()
    impacts = {own.key.field: own.blame.score_impact for own in found.incidents if own.key.metric == "psi"}
    assert (impacts["first"], impacts["second"]) == pytest.approx((0, 0.6), abs=0.25)


def test_values_that_a_shift_piles_up_at_a_floor_are_no_fault(random):
    def prices(count, shift=0.0):
        return {"price": (random.normal(2.2 + shift, 1, count)).clip(0).round(4)}

    frame = in_windows(*(prices(1000, shift) for shift in [0] * 5 + [-1.3] * 5))
    assert replay(frame, prices(10_000), {"price": "numeric"}).changes["cause"].tolist() == ["inputs"]


def test_a_broken_field_is_one_change_though_it_moves_everything(random):
    broken = [rows(random, income=-1).assign(income=np.nan) for _ in range(5)]
    assert named(changes(random, {}, {}, *broken)) == [("critical", "pipeline", "income")]


def test_a_later_change_is_another_and_the_worst_comes_first(random):
    found = changes(random, {}, {}, *[{"income": -0.7}] * 8, *[{"income": -0.7, "unused": 1}] * 4)
    assert named(found) == [("critical", "inputs", "income"), ("info", "inputs", "unused")]
    assert "Harm: " in found["what"][0] and found["what"][1].endswith("No harm has been found.")


def test_a_new_cut_off_amid_moved_inputs_is_another_change(random):
    found = changes(random, {}, {}, *[{"income": 0.7}] * 8, *[{"income": 0.7, "cut_off": 0.97}] * 4)
    assert named(found) == [("critical", "model", ""), ("warning", "inputs", "income")]


def test_harm_goes_to_the_change_whose_feature_did_it(random):
    windows = [{"income": 0.7}] * 8 + [{"income": 0.7, "unused": 1}] * 8 + [{"income": -1, "unused": 1}] * 4
    found = changes(random, {}, {}, *windows)
    assert named(found[found["cleared"].isna()]) == [
        ("critical", "inputs", "income"),
        ("info", "inputs", "unused"),
    ]


def test_a_harmful_change_stays_open_through_an_unrelated_fault(random):
    broken = [rows(random, cut_off=0.9).assign(unused=np.nan) for _ in range(3)]
    found = changes(random, {}, {}, *[{"unused": 1, "cut_off": 0.9}] * 2, *[{"cut_off": 0.9}] * 6, *broken)
    assert found["cause"].tolist() == ["pipeline", "model"] and found["cleared"].isna().all()


def test_decisions_that_no_longer_follow_the_score_are_the_models_doing(random):
    shuffled = [
        own.assign(decision=random.permutation(own["decision"])) for own in (rows(random), rows(random))
    ]
    assert named(changes(random, {}, {}, *shuffled)) == [("critical", "model", "")]


def test_a_missing_score_is_a_fault_that_shows_no_harm(random):
    found = changes(random, {}, {}, *(rows(random).assign(score=np.nan) for _ in range(4)))
    assert named(found) == [("critical", "pipeline", "score")] and "estimated" not in found["what"][0]


def test_a_breached_limit_pages_whatever_the_severity_of_its_cause(random):
    settings = {"alerts": {"severity": {"inputs": "info"}}, "limits": {"accuracy": {"min": 0.83}}}
    assert named(changes(random, {}, *[{"income": -1}] * 3, **settings)) == [("critical", "inputs", "income")]


def test_a_move_is_said_to_be_confined_only_when_it_is(random):
    assert "mostly where region is north" in changes(random, {}, *[{"north": -2}] * 3)["what"][0]
    assert "where" not in changes(random, {}, *[{"income": -0.7}] * 3)["what"][0]


def test_drift_that_outlasts_a_fault_is_no_longer_put_down_to_it(random):
    broken = [rows(random, unused=1).assign(debt=np.nan) for _ in range(3)]
    calm = [{}] * 25
    assert (
        named(changes(random, *calm, *broken, *[{"unused": 1}] * 5, every="1D", window="1d"))[0][1]
        == "pipeline"
    )
    assert named(changes(random, *calm, *broken, *[{"unused": 1}] * 30, every="1D", window="1d")) == [
        ("info", "inputs", "unused")
    ]


def test_the_config_may_set_a_severity_and_may_not_take_a_label_of_ours(random):
    found = changes(random, {}, *[{"income": -0.7}] * 3, alerts={"severity": {"inputs": "info"}})
    assert named(found) == [("info", "inputs", "income")]
    for name in ("model", "my team"):
        with pytest.raises(ConfigError, match=r"alerts\.labels"):
            changes(random, {}, alerts={"labels": {name: "risk"}})


def news(driver):
    return [
        (row.news, *map(json.loads(row.change).get, ("id", "severity")))
        for row in driver.store.oldest_news(99)
    ]


@pytest.mark.on_each_store
def test_a_change_grows_under_its_id_and_is_accepted_whole(drive, random):
    driver = drive(reference=rows(random, 10_000), **MODEL)
    frame = story(random, {}, {}, {"unused": 1}, *[{"unused": 1, "income": -0.7}] * 9)
    driver.play(frame[:3001])
    driver.play(frame[3001:8001])
    assert news(driver) == [("raised", 1, "info"), ("updated", 1, "critical")]
    listed = driftgauge("changes", "--active", "-o", "-", cwd=driver.folder).stdout
    assert pd.read_json(io.StringIO(listed), lines=True)[["id", "field"]].to_numpy().tolist() == [
        [1, "income"]
    ]
    assert (
        "`accept --change 1` would take"
        in driftgauge("accept", "1", "--note", "ok", cwd=driver.folder).stdout
    )
    driftgauge("accept", "--change", "1", "--note", "a new market", cwd=driver.folder)
    driver.play(frame[8001:])
    assert not driver.standing() and news(driver)[2:] == [("cleared", 1, "critical")]


def test_an_edit_of_a_severity_is_news(drive, random):
    driver = drive(reference=rows(random, 10_000), alerts={"severity": {"inputs": "info"}}, **MODEL)
    driver.play(story(random, {}, {}, *[{"income": -1}] * 3))
    driver.restart({"m": MODEL})
    driver.wait(2)
    assert news(driver) == [("raised", 1, "info"), ("updated", 1, "critical")]


def test_a_change_that_late_events_undo_is_withdrawn(drive, random):
    driver = drive(reference=rows(random, 10_000), **MODEL)
    driver.play(story(random, {}, {}, *[{"count": 100, "unused": 1}] * 2, {}))
    driver.play(story(random, {}, {}, *[{"count": 3000}] * 2)[2000:])
    driver.skip(700)
    assert [each[0] for each in news(driver)][-1] == "withdrawn" and driver.report().changes[
        "withdrawn"
    ].all()


def test_the_api_pages_filters_and_keeps_to_its_schema(drive, random):
    driver = drive(reference=rows(random, 10_000), **MODEL)
    driver.play(story(random, {}, *[{"income": -1}] * 2, *[{}] * 8, *[{"unused": 1}] * 3))
    routes = api_routes(driver.store, lambda: driver.models, driver.clock)

    def ask(name, query="", status="200"):
        setup_testing_defaults(request := {"QUERY_STRING": query})
        heads = []
        answer = json.loads(b"".join(routes[f"/api/v1/{name}"](request, lambda *head: heads.append(head))))
        assert heads[0][0].startswith(status)
        if status == "200":
            jsonschema.validate(answer, api_schema() | {"$ref": f"#/$defs/{name.title()}"})
        return answer

    (model,), (newest, oldest) = ask("models")["models"], ask("changes")["changes"]
    assert (model["status"], model["severity"], model["open_changes"]) == ("alerting", "info", [newest["id"]])
    assert ask("changes", "active=true&model=m")["changes"] == [newest]
    assert ask("changes", f"before={ask('changes', 'limit=1')['next']}") == {
        "changes": [oldest],
        "next": None,
    }
    assert {own["change"] for own in ask("incidents")["incidents"]} == {newest["id"], oldest["id"]}
    assert "limit" in ask("changes", "limit=0", "400")["error"] and ask("incidents", "model=x", "404")


@pytest.fixture(scope="module")
def hotels(table):
    return table("hotel_bookings").query("timestamp >= '2016-01-01 00:00Z'")


def test_hotel_bookings_are_a_few_changes_and_the_first_lines_say_which_matters_most(hotels):
    reference = hotels[hotels["timestamp"] < "2016-04-01"]
    report = replay(hotels, reference, features_of(hotels), FIELDS, window="1d")
    assert len(report.changes) <= 10 < len(report.incidents)
    firsts = report.incidents.query("id == change").set_index("id")["raised"]
    assert firsts.to_dict() == report.changes.set_index("id")["raised"].to_dict()
    assert "critical concept" in repr(report).splitlines()[3]


@pytest.mark.parametrize("together", [True, False])
def test_categories_joined_to_the_wrong_rows_are_joint_drift(hotels, random, together):
    frame = hotels[hotels["timestamp"] < "2016-05-23"].reset_index(drop=True)
    hit = np.flatnonzero(frame["timestamp"] >= "2016-05-16")
    order = random.permutation(hit)
    for name in ("hotel", "meal", "country", "market_segment", "deposit_type"):
        frame.loc[hit, name] = frame[name].to_numpy()[order if together else random.permutation(hit)]
    reference = frame[frame["timestamp"] < "2016-04-01"]
    incidents = replay(
        frame, reference, features_of(hotels), {"timestamp": "timestamp"}, window="1d"
    ).incidents
    (incident,) = incidents.query("metric == 'joint_drift'").itertuples()
    assert incident.raised > frame["timestamp"][hit[0]] and "unusual combinations" in incident.what
