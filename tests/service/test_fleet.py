"""Many models on one topic share the work on a batch, and write several batches at once."""

import numpy as np
import pytest

from stream.service import lane
from stream.service.tracker import Tracker
from tests.service.test_payloads import ROWS, flat_results, produce, refused, started
from tests.support.driver import normal_reference
from tests.support.frames import as_messages, assert_same_results, minutes, replay, values
from tests.support.servers import KINDS, records_of

X = {"x": "numeric"}


@pytest.fixture
def written(monkeypatch):
    """Small batches, of which several make a write. It gives the number of records in each write."""
    monkeypatch.setattr("stream.sources.memory.POLL_RECORDS", 40)
    monkeypatch.setattr(lane, "_BATCH_RECORDS", 40)
    monkeypatch.setattr(lane, "_FIELDS_A_BATCH", 1)
    advance, sizes = Tracker.advance, []

    def noting(tracker, decoded, *rest):
        sizes.append(len(decoded.offsets) if decoded else 0)
        advance(tracker, decoded, *rest)

    monkeypatch.setattr(Tracker, "advance", noting)
    return sizes


def test_each_model_gets_its_own_events_and_counts_the_rest(drive, random, written):
    models = {name: {"where": {"shop": name}} for name in "abc"}
    driver, frame = drive(models=models), minutes(random, 0, 0, 1, shop=["a", "b", "a", "z"] * 100)
    messages = as_messages(frame)
    # One batch holds a number as text, another a broken message, and a third an event with no time.
    messages[3] = messages[3].replace(b'"x":', b'"x":"7","y":')
    driver.broker.send(
        "events", [*messages[:90], b"{oops", *messages[90:130], b'{"shop":"b"}', *messages[130:]]
    )
    driver.wait(2)
    driver.skip(300)
    assert max(written) > 40
    for name, share in (("a", 0.5), ("b", 0.25)):
        expected, tally = (
            replay(frame, normal_reference(), X, window="1m", **models[name]),
            driver.findings(name).tally,
        )
        assert_same_results(driver.report(name).results, expected.results.assign(model=name))
        assert values(expected, "skipped_rate") == [1 - share] * 3
        assert (tally.events, tally.skipped["filter"]) == (1200 * share, 1200 * (1 - share) + (name == "a"))
        assert tally.refused == {"invalid_json": 1} | ({"missing_timestamp": 1} if name == "b" else {})


def test_a_model_that_is_ahead_skips_no_event_twice(drive, random):
    first = {"a": {"where": {"shop": "a"}}}
    driver, frame = drive(models=first), minutes(random, 0, shop=["a", "b"] * 200)
    driver.produce_frame(frame[:100])
    driver.wait(1)
    driver.produce_frame(frame[100:])
    driver.restart(first | {"b": {"where": {"shop": "b"}}})
    driver.wait(2)
    driver.skip(300)
    assert [values(driver.report(name), "skipped_rate") for name in "ab"] == [[0.5]] * 2


@pytest.mark.parametrize("kind", KINDS)
def test_halves_of_a_call_meet_across_held_batches(drive, random, written, kind):
    driver, records = started(drive, kind), records_of(kind, ROWS)
    produce(driver, [records[at] for at in random.permutation(len(records))], random)
    driver.wait(2)
    driver.skip(600)
    driver.skip(600)
    assert_same_results(driver.report().results, flat_results())
    assert refused(driver) == {} and np.max(written) > 40
