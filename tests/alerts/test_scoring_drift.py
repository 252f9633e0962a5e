"""Whether the same features still get the same scores."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.scoreboard.engine import Monitor, as_events, hourly
from stream.metrics.catalogue import summariser_for
from stream.metrics.families import scoring
from stream.metrics.keys import SCORING, Key
from stream.offline.run import OfflineRun
from stream.pipeline.accept import affected
from stream.pipeline.training import studied
from stream.plan.plan import Accepted, storable
from tests.support.frames import end_to_end, in_windows, replay


def scored_by(random, name, count=1000):
    frame = pd.DataFrame(random.normal(size=(count, 3)), columns=["income", "debt", "age"])
    return frame.assign(score=frame[name] + 0.5 * frame["age"])


def test_a_new_model_with_the_same_scores_is_a_change_of_the_model(random):
    events = in_windows(*(scored_by(random, name) for name in ["income"] * 3 + ["debt"] * 3))
    features = dict.fromkeys(["income", "debt", "age"], "numeric")
    report = replay(
        events, scored_by(random, "income", 5000), features, {"timestamp": "timestamp", "score": "score"}
    )
    assert report.changes[["severity", "cause", "field"]].to_numpy().tolist() == [["warning", "model", ""]]
    assert list(report.incidents["what"]) in (
        ["score depends less on income than it did"],
        ["score follows the features less closely than it did"],
    )


@pytest.mark.parametrize("reference_rows", [100, 200, 500, 2000])
def test_a_surrogate_that_overfits_a_small_reference_raises_no_scoring_drift(random, reference_rows):
    def noise(count):
        return {name: random.normal(size=count) for name in ("score", *(f"x{at}" for at in range(20)))}

    raised = (Monitor(noise(reference_rows)).watch(hourly(noise(20_000), 1000)).incidents for _ in range(3))
    assert not [own for incidents in raised for own in incidents if own.key.metric == "scoring_drift"]


def test_windows_that_each_hold_one_value_of_a_feature_are_no_scoring_drift(random):
    def draw(shift):
        x = random.normal(size=len(shift))
        return {"shift": shift, "x": x, "score": shift + x * (1 + 2 * (shift == 1))}

    found = Monitor(draw(random.integers(3, size=9000))).watch(hourly(draw(np.repeat([1, 1], 1000)), 1000))
    (watch,) = scoring.FAMILY.watches(found.found.by_plan[0].alert_set.plan)
    assert not watch.measure(found.found.by_plan[0].summaries)[1].any()


def test_fewer_missing_scores_are_no_scoring_drift(random):
    def noisy(count, missing):
        frame = scored_by(random, "income", count)
        frame["score"] += random.normal(size=count) + np.where(random.random(count) < missing, np.nan, 0)
        return {name: frame[name].to_numpy() for name in frame}

    assert not Monitor(noisy(5000, 0.5)).watch(end_to_end(noisy(60_000, 0))).incidents


def test_an_accepted_shift_of_a_scorecard_raises_no_scoring_drift(random):
    def draw(count, shift=0):
        points = {name: random.integers(5, size=count) for name in "ab"}
        return points | {"score": sum(points.values()) + shift + random.normal(0, 0.02, count)}

    monitor = Monitor(draw(5000))
    summary = summariser_for(monitor.plan).whole(as_events(monitor.model, draw(5000, shift=1))).summary
    accepted = Accepted(keys=[SCORING[:3], ("psi", "score", "")], summary=storable(summary))
    run = OfflineRun(studied(monitor.plan.replace(accepted=[accepted])), 0)
    run.add(summariser_for(monitor.plan).by_window(as_events(monitor.model, hourly(draw(60_000, 1), 1000))))
    assert not run.judged("the scorecard").incidents


def test_scoring_drift_outlasts_another_fields_alert_and_its_acceptance(random):
    def draw(count, name, unused=0):
        frame = scored_by(random, name, count).assign(unused=random.normal(unused, 1, count))
        return {name: frame[name].to_numpy() for name in frame}

    events = end_to_end(draw(40_000, "income"), draw(20_000, "debt"), draw(30_000, "debt", unused=1))
    found = Monitor(draw(5000, "income")).watch(events).found
    keys = [own.key for own in found.still_open]
    assert keys == [SCORING, Key("psi", "unused")]
    assert SCORING not in affected(found.by_plan[0].alert_set, keys[1], found.still_open)
