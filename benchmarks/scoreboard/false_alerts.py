"""How often alerts are raised when nothing lasting has changed, per 1,000 windows. The budget is 1."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from benchmarks.scoreboard import streams
from benchmarks.scoreboard.engine import Monitor, Outcome, hourly

LARGEST_SIMULATED = 1000


class Rate(NamedTuple):
    per_1000: float
    """Changes, each of which is one notification."""
    share_in_alert: float
    incidents_per_1000: float


def rate_of(outcomes: Iterable[Outcome]) -> Rate:
    changes = alerts = windows = alerting = 0
    for outcome in outcomes:
        alerts += len(outcome.incidents)
        changes += len({each.change_id for each in outcome.incidents})
        windows += len(outcome.starts_ms)
        alerting += outcome.alerting.any(axis=1).sum()
    return Rate(1000 * changes / windows, alerting / windows, 1000 * alerts / windows)


def stable(draw, events: int, rows: int, seeds: range, windows: int = 1000, **settings) -> Rate:
    """Independent events, with a fresh reference for each seed."""

    def run(random) -> Outcome:
        monitor = Monitor(draw(random, rows), **settings)
        if events > LARGEST_SIMULATED:
            return monitor.judge(streams.independent_summaries(random, monitor, events, windows))
        return monitor.watch(hourly(draw(random, events * windows), events))

    return rate_of(run(np.random.default_rng([seed, events, rows])) for seed in seeds)


def with_rhythm(draw, window: str, seeds: range, dated: bool = True, days: int = 56, **settings) -> Rate:
    """The first days are the reference."""

    def run(random) -> Outcome:
        reference, rest = streams.split(draw(random), days, dated)
        return Monitor(reference, window=window, **settings).watch(rest)

    return rate_of(run(np.random.default_rng(seed)) for seed in seeds)


def simulated_cycles(window: str, seeds: range, dated: bool = True) -> Rate:
    return with_rhythm(lambda random: streams.cyclic(random, 240, 40), window, seeds, dated)
