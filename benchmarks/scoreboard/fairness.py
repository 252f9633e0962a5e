"""Fairness alerts: a group of a given share against a baseline, each with its own favourable rate."""

import numpy as np

from benchmarks.scoreboard import false_alerts
from benchmarks.scoreboard.delays import Detection, detection
from benchmarks.scoreboard.engine import Columns, Monitor, Outcome, hourly
from stream.metrics.keys import Key

GAP, LIMIT = Key("parity_gap", "sex", "f"), Key("impact_ratio", "sex", "f")
SETTINGS = {"favourable": 1, "groups": {"sex": {"baseline": "m"}}}
QUIET_WINDOWS = 10


def decisions(random, rows: int, share: float, rate, baseline_rate, features: int = 10) -> Columns:
    in_group = random.random(rows) < share
    return {
        **{f"x{at}": random.standard_normal(rows) for at in range(features)},
        "sex": np.where(in_group, "f", "m"),
        "decision": (random.random(rows) < np.where(in_group, rate, baseline_rate)).astype(int),
    }


def _changed(random, rates: tuple[float, float], windows: int, features: int) -> Outcome:
    """2,000 events a window, a group of 20% and a reference of 50,000, with both rates 50% at first."""
    later = np.arange(2000 * (QUIET_WINDOWS + windows)) >= 2000 * QUIET_WINDOWS
    stream = decisions(random, len(later), 0.2, *(np.where(later, rate, 0.5) for rate in rates), features)
    return Monitor(decisions(random, 50_000, 0.2, 0.5, 0.5, features), **SETTINGS).watch(hourly(stream, 2000))


def gap_opens(seeds: range) -> Detection:
    """By 10 points, in a model with ten features besides."""
    return detection(
        [_changed(np.random.default_rng(seed), (0.4, 0.5), 15, 10) for seed in seeds], QUIET_WINDOWS, GAP
    )


def both_move(seeds: range, windows: int = 300) -> float:
    """Gap alerts per 1,000 windows after both groups have gone from 10% to 50%."""

    def run(random) -> int:
        monitor = Monitor(decisions(random, 50_000, 0.2, 0.1, 0.1, 1), **SETTINGS)
        outcome = monitor.watch(hourly(decisions(random, 2000 * windows, 0.2, 0.5, 0.5, 1), 2000))
        return sum(incident.kind == "fairness" for incident in outcome.incidents)

    return 1000 * sum(run(np.random.default_rng(seed)) for seed in seeds) / windows / len(seeds)


def small_groups(seeds: range, events: int, rows: int) -> false_alerts.Rate:
    """Five equal-treated groups from 60% down to 1%, with no baseline named."""

    def draw(random, count: int) -> Columns:
        group = random.choice(list("abcde"), count, p=[0.6, 0.25, 0.1, 0.04, 0.01])
        return {"origin": group, "decision": (random.random(count) < 0.3).astype(int)}

    return false_alerts.stable(draw, events, rows, seeds, favourable=1, groups={"origin": {}})


def at_the_limit(seeds: range, baseline_rate: float, events: int) -> false_alerts.Rate:
    """A true impact ratio of exactly 0.8, which is the hardest case that must stay quiet."""

    def draw(random, count: int) -> Columns:
        return decisions(random, count, 0.2, 0.8 * baseline_rate, baseline_rate, 0)

    return false_alerts.stable(draw, events, 20_000, seeds, **SETTINGS)


def past_the_limit(seeds: range, events: int) -> Detection:
    """A true ratio of 0.65, in the reference too."""

    def run(random) -> Outcome:
        monitor = Monitor(decisions(random, 20_000, 0.2, 0.325, 0.5), **SETTINGS)
        return monitor.watch(hourly(decisions(random, 200 * events, 0.2, 0.325, 0.5), events))

    return detection([run(np.random.default_rng(seed)) for seed in seeds], 0, LIMIT)
