import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detectors import IncrementalPSI, population_stability_index, rolling_fairness_gap
from detectors.bins import bin_codes
from tests.support.tables import GERMAN_PSI

samples = st.lists(st.floats(-1e6, 1e6) | st.sampled_from([0.0, 1.0]), min_size=1, max_size=200)


@given(samples)
def test_a_sample_has_not_moved_from_itself(values):
    assert population_stability_index(values, values[::-1]) == 0


@given(samples, samples, st.integers(0, 200))
def test_running_counts_give_the_textbook_number(reference, current, cut):
    running = IncrementalPSI(reference)
    running.update(current[:cut])
    running.update(current[cut:])
    assert running.value == population_stability_index(reference, current) >= 0


@given(samples, st.sets(st.floats(-1e6, 1e6) | st.just(0.0), max_size=300))
def test_bins_are_left_closed(values, edges):
    edges = np.array(sorted(edges))
    assert bin_codes(np.array(values), edges).tolist() == np.searchsorted(edges, values, "right").tolist()


def test_own_edges_and_missing_values():
    expected = (0.25 - 0.5) * np.log(0.5) * 2 + (0.5 - 0.0001) * np.log(0.5 / 0.0001)
    assert population_stability_index([1, 9], [1, 9, None, np.nan], bins=[5]) == pytest.approx(expected)


def test_nothing_has_no_psi():
    assert np.isnan(population_stability_index([1, 2], []))
    with pytest.raises(ValueError, match="no finite value"):
        population_stability_index([np.nan], [1])


def test_german_credit_figures(table):
    credit = table("german_credit")
    found = [population_stability_index(credit[name][:200], credit[name][800:]) for name in GERMAN_PSI]
    assert found == pytest.approx(list(GERMAN_PSI.values()), abs=1e-7)
    gaps = rolling_fairness_gap(credit.assign(young=credit["age"] < 30), "young", "label")
    assert gaps == pytest.approx([0.042756, 0.116667, 0.135889, 0.150565, 0.102198], abs=1e-6)
