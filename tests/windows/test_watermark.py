from hypothesis import given
from hypothesis import strategies as st

from stream.windows.watermark import IDLE_MARK_LASTS_MS, QUIET_MS, Partition, advance

NOW_MS, GRACE_MS = 1_000_000, 5000
TIMES = st.integers(0, 2 * NOW_MS)
PARTITIONS = st.lists(
    st.builds(Partition, **dict.fromkeys(("newest_ms", "event_at_ms", "caught_up_at_ms"), st.none() | TIMES)),
    max_size=4,
)


@given(st.lists(st.integers(0, NOW_MS), min_size=1, max_size=4))
def test_the_watermark_is_that_of_the_slowest_busy_partition(times_ms):
    busy = [Partition(newest_ms=time_ms, event_at_ms=NOW_MS) for time_ms in times_ms]
    assert advance(None, busy, NOW_MS, GRACE_MS, NOW_MS) == min(times_ms)


@given(st.integers(0, NOW_MS), PARTITIONS, TIMES)
def test_the_watermark_never_falls_and_never_passes_the_wall_clock(before_ms, partitions, last_end_ms):
    assert before_ms <= advance(before_ms, partitions, last_end_ms, GRACE_MS, NOW_MS) <= NOW_MS


def test_a_partition_that_wakes_with_old_events_does_not_pull_the_watermark_back():
    assert advance(500, [Partition(newest_ms=100, event_at_ms=NOW_MS)], 600, GRACE_MS, NOW_MS) == 500


def test_a_partition_is_idle_only_while_its_owner_keeps_finding_it_empty():
    quiet = Partition(event_at_ms=0, caught_up_at_ms=QUIET_MS + 1)
    assert quiet.is_idle(QUIET_MS + 1, GRACE_MS)
    assert not quiet.is_idle(QUIET_MS + 2 + IDLE_MARK_LASTS_MS, GRACE_MS)
    assert not Partition(event_at_ms=0, caught_up_at_ms=QUIET_MS).is_idle(QUIET_MS, GRACE_MS)


def test_when_all_are_idle_time_moves_on_only_far_enough_to_close_the_last_window():
    idle = [Partition(newest_ms=100, event_at_ms=0, caught_up_at_ms=NOW_MS)]
    assert advance(None, idle, 60_000, GRACE_MS, NOW_MS) == 60_000 + GRACE_MS


def test_events_from_the_future_take_the_watermark_only_to_the_wall_clock():
    ahead = [Partition(newest_ms=2 * NOW_MS, event_at_ms=NOW_MS)]
    assert advance(None, ahead, 2 * NOW_MS, GRACE_MS, NOW_MS) == NOW_MS
