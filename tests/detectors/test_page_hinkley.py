import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detectors import Baseline, BudgetedPageHinkley, Channels, page_hinkley_test

series = st.lists(st.integers(-40, 40).map(lambda value: value / 7), max_size=60)


@given(series)
def test_it_follows_the_definition(values):
    sums = np.cumsum(values - np.cumsum(values) / np.arange(1, len(values) + 1) - 0.005)
    over = np.flatnonzero(sums - np.minimum(np.minimum.accumulate(sums), 0) > 5)
    assert page_hinkley_test(values) == (over[0] if len(over) else None)


@given(series)
def test_a_fall_is_a_rise_upside_down(values):
    up, down = page_hinkley_test(values), page_hinkley_test(values, direction="down")
    assert down == page_hinkley_test([-value for value in values])
    assert page_hinkley_test(values, direction="both") == min({up, down} - {None}, default=None)


def test_a_nan_is_skipped():
    values = [0.0] * 20 + [2.0] * 20
    assert page_hinkley_test([*values[:5], np.nan, *values[5:]]) == page_hinkley_test(values) + 1


def rate_detector(rates, rows, budget=0.001):
    same = np.ones(len(rates))
    return BudgetedPageHinkley(Channels(Baseline(rates, same, same / rows), 0.1 * same, budget * same))


def test_a_window_with_no_value_moves_no_sum():
    test = rate_detector(np.array([0.3]), 10_000)
    test.update(np.array([0.36]), np.array([200]))
    before = test.sums.copy()
    test.update(np.array([np.nan]), np.array([0]))
    assert before.max() > 0 and (test.sums == before).all()
    assert test.update(np.array([0.6]), np.array([200]))[0]


@pytest.mark.parametrize(
    "rate, events, rows", [(0.3, 30, 200), (0.3, 400, 100_000), (0.3, 1000, 100_000), (0.002, 100, 50_000)]
)
def test_stable_rates_stay_within_the_budget(rate, events, rows):
    random, runs, windows = np.random.default_rng(0), 500, 1000
    test = rate_detector((random.binomial(rows, rate, runs) + 0.5) / (rows + 1), rows)
    firing = [
        test.update(random.binomial(events, rate, runs) / events, np.full(runs, events))
        for _ in range(windows)
    ]
    raised = np.diff(np.array(firing, int), axis=0, prepend=0) == 1
    assert raised.sum() <= 1.25 * 0.001 * runs * windows
