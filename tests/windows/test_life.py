import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream.plan.tumbling import Window
from stream.windows.life import OPEN_TO_LABELS, Filling, Horizon, Stage, Step, WindowLife
from stream.windows.watermark import QUIET_MS, Partition

WINDOW, GRACE_MS = Window(0, 60_000), 5000


@given(st.lists(st.sampled_from(Step), max_size=12))
def test_only_a_change_of_its_labels_takes_a_window_back(steps):
    life, taken, order = WindowLife(WINDOW, 1, Filling(1, 0, False)), [], list(Stage)
    for step in steps:
        before = life.stage
        try:
            life.take(step)
        except KeyError:
            assert life.stage is before
        else:
            assert (order.index(life.stage) > order.index(before)) == (step is not Step.LABELS_CHANGED)
            assert before is not Stage.CLOSED
            taken.append(step)
    assert taken[:1] in ([], [Step.JUDGED]) and Step.JUDGED not in taken[1:]


def test_a_window_is_passed_exactly_at_its_end_plus_the_grace():
    assert [Horizon(time_ms, GRACE_MS).has_passed(WINDOW) for time_ms in (None, 64_999, 65_000)] == [
        False,
        False,
        True,
    ]


@pytest.mark.parametrize("out_of_order, quiet_ms", [(False, QUIET_MS), (True, GRACE_MS)])
def test_a_passed_window_is_complete_only_once_it_has_stopped_filling(out_of_order, quiet_ms):
    def is_complete(now_ms):
        partitions = [Partition(newest_ms=70_000, caught_up_at_ms=now_ms)]
        return Horizon(70_000, GRACE_MS, partitions, now_ms).is_complete(WINDOW, Filling(9, 0, out_of_order))

    assert is_complete(quiet_ms) and not is_complete(quiet_ms - 1)


def test_a_window_that_is_judged_on_its_labels_stays_open_to_more_until_its_wait_is_over():
    life = WindowLife(WINDOW, 1, Filling(1, 0, False), Stage.AWAITING_LABELS)
    for step in (Step.LABELS_JUDGED, Step.LABELS_CHANGED, Step.LABELS_JUDGED):
        life.take(step)
        assert life.stage in OPEN_TO_LABELS
    life.take(Step.WAIT_OVER)
    assert life.stage is Stage.CLOSED
