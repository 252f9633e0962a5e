"""Events with no id and a coarse time are often exactly alike, and must still be sampled fairly."""

import pandas as pd
import pytest

from benchmarks.scoreboard import causes
from benchmarks.scoreboard.engine import Monitor, as_events, model_for
from stream.pipeline.training import plan_for
from tests.support.frames import end_to_end


def test_a_reference_whose_rows_repeat_is_sampled_fairly(random):
    """With no id and no time, its rows are of only eight kinds."""
    columns = {"region": random.integers(4, size=40_000), "label": 1.0 * random.integers(2, size=40_000)}
    model = model_for(columns)
    plan, sample = plan_for(model, as_events(model, columns))
    regions = sample.codes[plan.kept_codes.index("region")]
    shares = pd.crosstab(regions, sample.labels, sample.counts, aggfunc="sum", normalize=True)
    assert shares.to_numpy() == pytest.approx(1 / 8, abs=0.02)


def of_few_kinds(random, count, is_flipped=False):
    score = 0.2 + 0.15 * (region := random.integers(4, size=count))
    label = 1.0 * (random.random(count) < (1 - score if is_flipped else score))
    return {"region": region, "score": score, "label": label}


def test_concept_drift_is_found_in_large_windows_of_rows_that_repeat(random):
    events = end_to_end(of_few_kinds(random, 30_000), of_few_kinds(random, 10_000, is_flipped=True))
    assert "concept" in [own.kind for own in Monitor(of_few_kinds(random, 20_000)).watch(events).incidents]


@pytest.mark.usefixtures("table")
def test_a_new_mix_of_rows_that_repeat_is_no_concept_drift():
    world = causes.World("german_credit")
    runs = causes.one_cause(
        world, causes.FAULTS["The population moves along a feature"], range(1003, 1007, 3)
    )
    assert [found[0].cause for found in runs] == ["inputs"] * 2
