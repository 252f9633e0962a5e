import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from stream.labels.arrived import LabelIndex, Labels

IDS = st.integers(1, 6)


@given(
    st.lists(st.tuples(IDS, st.integers(0, 9)), min_size=1, max_size=25),
    st.lists(st.tuples(st.sets(IDS), st.integers(0, 9)), max_size=5),
)
def test_each_decision_gets_the_newest_label_that_is_in_time_and_unused(sent, windows):
    ids, times_ms = np.array(sent).T
    index, left = (
        LabelIndex(Labels(ids.astype(np.uint64), np.arange(len(sent)), times_ms)),
        dict(enumerate(sent)),
    )
    for wanted, deadline in windows:
        expected = {}
        for number, (own, time_ms) in sorted(left.items(), key=lambda pair: pair[1][1]):
            if own in wanted and time_ms <= deadline:
                expected[own] = number
                del left[number]
        decisions = np.array(sorted(wanted), np.uint64)
        rows, found = index.take(decisions, deadline)
        assert dict(zip(decisions[rows], found.values, strict=True)) == expected
    assert set(index.unused().values) == set(left)
