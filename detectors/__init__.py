"""The maths of drift detection: arrays in, values out. No I/O, clock or config."""

from detectors.budgeted import BudgetedPageHinkley
from detectors.concept import concept_shift
from detectors.evidence import Baseline, Channels
from detectors.fairness import rolling_fairness_gap
from detectors.page_hinkley import PageHinkley, page_hinkley_test
from detectors.psi import IncrementalPSI, population_stability_index

__all__ = [
    "Baseline",
    "BudgetedPageHinkley",
    "Channels",
    "IncrementalPSI",
    "PageHinkley",
    "concept_shift",
    "page_hinkley_test",
    "population_stability_index",
    "rolling_fairness_gap",
]
