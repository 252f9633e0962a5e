import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream.config.values import WindowSize
from stream.plan.tumbling import Tumbling

CLOCK_CHANGES_MS = [
    pd.Timestamp(day).value // 10**6 for day in ("2026-03-29", "2026-10-25", "2018-11-04", "2026-04-05")
]
moments = st.builds(int.__add__, st.sampled_from(CLOCK_CHANGES_MS), st.integers(-(10**8), 10**8))
tumblings = st.builds(
    Tumbling,
    st.sampled_from(["7s", "15m", "1h", "90m", "2h", "1d", "3d", "1w", "1mo", "3mo"]).map(WindowSize.parse),
    st.sampled_from(["UTC", "Europe/Berlin", "Asia/Kolkata", "America/Sao_Paulo", "Australia/Lord_Howe"]),
)


@given(tumblings, moments)
def test_windows_tile_time(tumbling, time_ms):
    window = tumbling.at(time_ms)
    assert window.start_ms <= time_ms < window.end_ms
    assert tumbling.at(window.start_ms) == tumbling.at(window.end_ms - 1) == window
    assert tumbling.at(window.end_ms).start_ms == window.end_ms


@given(tumblings, st.lists(moments, min_size=1))
def test_a_batch_splits_as_its_events_would(tumbling, times_ms):
    split = tumbling.split(np.array(times_ms))
    assert [split.windows[at] for at in split.index] == [tumbling.at(each) for each in times_ms]


@pytest.mark.parametrize(
    "size, zone, start, end",
    [
        ("1w", "UTC", "2026-03-23", "2026-03-30"),
        ("1d", "Europe/Berlin", "2026-03-28 23:00", "2026-03-29 22:00"),
        ("1h", "Asia/Kolkata", "2026-03-29 11:30", "2026-03-29 12:30"),
        ("3mo", "America/New_York", "2026-01-01 05:00", "2026-04-01 04:00"),
    ],
)
def test_windows_follow_the_calendar_of_the_zone(size, zone, start, end):
    window = Tumbling(WindowSize.parse(size), zone).at(pd.Timestamp("2026-03-29 12:00").value // 10**6)
    assert [pd.Timestamp(each, unit="ms") for each in window] == [pd.Timestamp(start), pd.Timestamp(end)]
