"""A model is judged on its own events, however many of the topic's it skips."""

import pandas as pd
import pytest

from stream.errors import ConfigError
from tests.support.frames import in_windows, replay

X = {"x": "numeric"}


def window(random, own, others, shift=0):
    channel = ["app"] * own + ["web"] * others
    return {"channel": channel, "x": random.normal([shift] * own + [0] * others)}


@pytest.mark.parametrize("size, every, calm", [("1h", "1h", 4), ("1d", "1D", 14)])
def test_a_segment_alerts_as_it_would_on_a_topic_of_its_own(random, size, every, calm):
    shifts = [0] * 2 * calm + [0.8] * 4
    frame = in_windows(*(window(random, 250, 750, shift) for shift in shifts), every=every)
    reference, events = frame[: 1000 * calm], frame[1000 * calm :]
    among_others = replay(events, reference, X, window=size, where={"channel": "app"})
    alone = replay(*(own.query("channel == 'app'") for own in (events, reference)), X, window=size)
    assert len(alone.incidents) == 1
    pd.testing.assert_frame_equal(among_others.incidents, alone.incidents)


@pytest.mark.parametrize("own, state", [(3, "undecided"), (300, "no_drift")])
def test_skipped_events_do_not_make_an_all_clear(random, own, state):
    events, reference = in_windows(window(random, own, 1000)), window(random, 5000, 0)
    assert replay(events, reference, X, where={"channel": "app"}).diagnosis["m"].state == state


def test_a_field_of_segments_that_the_reference_lacks_is_refused(random):
    frame = in_windows(window(random, 100, 100))
    with pytest.raises(ConfigError, match="the reference has no value of chanel"):
        replay(frame, frame, X, segments=["chanel"])
