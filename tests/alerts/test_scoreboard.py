"""A quick seeded part of `make scoreboard`, held to its targets."""

import numpy as np
import pytest

from benchmarks.scoreboard import delays, diagnoses, fairness, false_alerts, streams
from benchmarks.scoreboard.shifts import SHIFTS


@pytest.mark.parametrize(
    "draw, events, rows",
    [
        (streams.independent, 30, 20_000),
        (streams.independent, 1_000_000, 200),
        (streams.rare_rates, 200, 2000),
        (streams.many_categories, 200, 2000),
    ],
)
def test_stable_streams_keep_the_budget(draw, events, rows):
    assert false_alerts.stable(draw, events, rows, range(8)).per_1000 <= 1.25


def test_cycles_and_wander_keep_the_budget():
    assert false_alerts.simulated_cycles("1h", range(2)).per_1000 <= 1.25


@pytest.mark.parametrize(
    "window, dated, target, seeds", [("1h", True, 1.5, 2), ("1d", True, 5, 12), ("1h", False, 3, 2)]
)
def test_flights_with_weeks_shuffled(table, window, dated, target, seeds):
    rate = false_alerts.shuffled(
        table("nyc_flights"), false_alerts.FLIGHT_COLUMNS, window, range(seeds), dated, task="multiclass"
    )
    assert rate.per_1000 <= target and rate.share_in_alert < 0.02


@pytest.mark.parametrize("shift, target", list(zip(SHIFTS, (2.2, 3.5, 3.5), strict=True)))
def test_changes_are_found_nearly_as_soon_as_an_oracle_would(shift, target):
    found = delays.step(shift, 200, 2000, range(20))
    assert found.delay <= target * delays.oracle(shift, 200)
    assert found.alerts_per_incident <= 1.15 and found.start_error <= 1


def test_a_slow_ramp_is_not_learnt_as_normal():
    assert delays.ramp(200, 200, range(10)) >= 0.9
    assert delays.ramp_amid_cycles("1h", range(10)) >= 0.9


def test_a_noisy_reference_does_not_hide_a_far_move():
    assert delays.step_amid_cycles(3, 5, "1d", range(8)).delay <= 4


def test_fairness_rows():
    assert fairness.gap_opens(range(10)).delay <= 3
    assert fairness.both_move(range(2)) == 0
    assert fairness.small_groups(range(8), 40, 200).per_1000 <= 1.25
    assert fairness.at_the_limit(range(4), 0.95, 40).per_1000 <= 1.25


def test_diagnoses():
    right = [
        np.mean(np.array(diagnoses.diagnoses(name, range(4))) == each.truth)
        for name, each in diagnoses.SCENARIOS.items()
    ]
    assert np.mean(right) >= 0.93 and min(right) >= 0.75
    assert abs(diagnoses.shift_under_no_change(range(20))) < 0.005
