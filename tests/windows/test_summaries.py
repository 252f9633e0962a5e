import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from detectors import population_stability_index
from stream.config.model import ModelConfig
from stream.events.batch import RawBatch, cast_events
from stream.metrics.catalogue import summariser_for
from stream.metrics.families.fields import psi_of
from stream.pipeline.training import plan_for
from stream.plan.plan import Plan
from stream.windows.scored_rows import columns_of, merged

MODEL = ModelConfig.model_validate(
    {
        "window": "1s",
        "fields": {"timestamp": "t"},
        "features": {"x": "numeric", "y": "numeric", "c": "categorical"},
    }
)
numbers = st.floats(-1e3, 1e3) | st.sampled_from([0.0, 1.0, None, np.inf])
rows = st.lists(st.tuples(numbers, numbers, st.sampled_from([*"abcd", None]), st.integers(0, 3)), max_size=80)
references = rows.map(
    lambda more: [(x if x != np.inf else 0, 2.0 if y == np.inf else y, *rest) for x, y, *rest in more]
)


def events(table):
    columns = zip(*table, strict=True) if table else [[]] * 4
    types = (pa.float64(), pa.float64(), pa.string(), pa.int64())
    arrays = [pa.array(column, each) for column, each in zip(columns, types, strict=True)]
    return cast_events(
        RawBatch(dict(zip(MODEL.columns, arrays, strict=True)), np.arange(len(table))), MODEL.columns, "UTC"
    )


def fitted(reference):
    return plan_for(MODEL, events([(0.0, 1.0, "a", 0), *reference]))[0]


@given(references, rows, st.integers(0, 80))
def test_summaries_add_up_in_any_order(reference, table, cut):
    plan, pieces = fitted(reference), {}
    for part in (table[cut:][::-1], table[:cut]):
        for window, summary, *_ in summariser_for(plan).by_window(events(part)):
            pieces[window] = pieces.get(window, 0) + summary
    whole = {part.window: part.summary for part in summariser_for(plan).by_window(events(table))}
    assert pieces.keys() == whole.keys()
    for window in whole:
        np.testing.assert_allclose(pieces[window], whole[window], rtol=1e-9, atol=1e-6)


@given(references, rows)
def test_the_engines_psi_is_the_textbooks(reference, table):
    plan = Plan.model_validate_json(fitted(reference).model_dump_json(by_alias=True))
    for window, summary, *_ in summariser_for(plan).by_window(events(table)):
        current = [x for x, _, _, second in table if second * 1000 == window.start_ms]
        expected = population_stability_index([0.0, *(row[0] for row in reference)], current)
        np.testing.assert_allclose(psi_of(plan, plan.by_name["x"], summary), expected, atol=1e-12)


@given(st.integers(0, 2000), st.sampled_from([3, 1000]))
@settings(max_examples=20)
def test_scored_rows_merge_in_any_order(cut, distinct):
    model = ModelConfig.model_validate(MODEL.model_dump(exclude_unset=True) | {"fields": {"score": "s"}})
    columns = np.random.default_rng(0).integers(0, distinct, (len(model.columns), 2000)) % 40
    raw = RawBatch(dict(zip(model.columns, map(pa.array, columns), strict=True)), np.arange(2000))
    whole = cast_events(raw, model.columns, "UTC", np.zeros(2000, np.int64))
    plan, sample = plan_for(model, whole)[0], None
    for part in (whole[np.arange(2000) >= cut], whole[np.arange(2000) < cut]):
        for summary in summariser_for(plan).by_window(part):
            sample = merged(plan, sample, summary.scored)
    (codes, outputs), expected = (
        columns_of(plan, own) for own in (sample, summariser_for(plan).whole(whole).scored)
    )
    np.testing.assert_equal((codes, outputs), expected)
    assert len(np.unique([outputs, *codes.values()], axis=1).T) == min(200, distinct ** len(model.columns))
