"""A quick seeded part of `make scoreboard`, held to its targets."""

import numpy as np
import pytest

from benchmarks.scoreboard import causes, delays, diagnoses, fairness, false_alerts, field, streams
from benchmarks.scoreboard.engine import Monitor
from benchmarks.scoreboard.shifts import SHIFTS
from stream.config.values import DAY_MS
from tests.support.marks import quick_first


@pytest.mark.parametrize(
    "draw, events, rows",
    quick_first(
        2,
        [
            (streams.independent, 1_000_000, 200),
            (streams.rare_rates, 200, 2000),
            (streams.independent, 30, 20_000),
            (streams.many_categories, 200, 2000),
        ],
    ),
)
def test_stable_streams_keep_the_budget(draw, events, rows):
    assert false_alerts.stable(draw, events, rows, range(8)).per_1000 <= 1.25


@pytest.mark.long
def test_cycles_and_wander_keep_the_budget():
    assert false_alerts.simulated_cycles("1h", range(2)).per_1000 <= 1.25


@pytest.mark.parametrize("window", ["1h", "1d"])
def test_a_streams_first_night_and_first_weekend_raise_nothing(window):
    for seed in range(6):
        reference, rest = streams.split(
            streams.cyclic(np.random.default_rng(seed), 56 + 9, 40), 56, dated=False
        )
        assert Monitor(reference, window=window).watch(rest).incidents == []


@pytest.fixture(scope="module")
def real(table):
    return {(stream.name, stream.window): stream for stream in field.shared()}


def test_real_streams_with_their_weeks_shuffled_keep_to_the_targets(real):
    rates = [
        field.false_alerts(stream, range(3)).per_1000 for stream in real.values() if stream.window != "1h"
    ]
    assert np.mean(rates) <= 2 and max(rates) <= 6


def test_hourly_flights_with_no_dates_in_the_reference_raise_nothing_on_inputs_in_their_first_weeks(real):
    monitor, rest = field.split(real["Flights", "1h"], 0, dated=False)
    is_early = rest["time_ms"] < rest["time_ms"].min() + 15 * DAY_MS
    found = monitor.watch({name: values[is_early] for name, values in rest.items()})
    assert [each.what for each in found.incidents if each.kind in ("data", "prediction", "quality")] == []


@pytest.mark.long
def test_a_broken_feed_of_hotel_bookings_is_named_within_days_and_is_no_concept_drift(real):
    found = [*field.with_faults(real["Hotel bookings", "1d"], range(2))]
    assert max(days for fault, days, _ in found if fault in [*field.FAULTS][:6]) <= 4
    assert not any(is_claimed for *_, is_claimed in found)


@pytest.mark.parametrize("shift, target", list(zip(SHIFTS, (2.2, 3.5, 3.5), strict=True)))
@pytest.mark.long
def test_changes_are_found_nearly_as_soon_as_an_oracle_would(shift, target):
    found = delays.step(shift, 200, 2000, range(20))
    assert found.delay <= target * delays.oracle(shift, 200)
    assert found.alerts_per_incident <= 1.15 and found.start_error <= 1


def test_a_slow_ramp_is_not_learnt_as_normal():
    assert delays.ramp(200, 200, range(10)) >= 0.9
    assert delays.ramp_amid_cycles("1d", range(10)) >= 0.9


def test_a_noisy_reference_does_not_hide_a_far_move():
    """Its days swing by five times the spread within a day, so this takes about two weeks."""
    assert delays.step_amid_cycles(3, 5, "1d", range(8)).delay <= 21


def test_stable_streams_are_seldom_undecided():
    assert diagnoses.share_undecided(200, 2000, range(3), windows=100) < 0.05


@pytest.mark.long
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


@pytest.mark.parametrize("seed", [1001, 1008])
def test_rare_directions_in_the_labels_do_not_pass_for_cycles(table, seed):
    """With these seeds they scatter enough in the first hours, and the allowance would hide the change."""
    fault = causes.FAULTS["Labels change for the same inputs"]
    (found,) = causes.one_cause(causes.World("bank_marketing"), fault, range(seed, seed + 1))
    assert [change.cause for change in found] == ["concept"]
