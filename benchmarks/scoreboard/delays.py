"""How soon real changes are found. A delay of 1 is an alert in the first changed window."""

from typing import NamedTuple

import numpy as np

from benchmarks.scoreboard import streams
from benchmarks.scoreboard.engine import Monitor, Outcome, hourly
from benchmarks.scoreboard.shifts import BUDGET, FEATURES, SHIFTS, log_likelihood_ratio
from stream.config.values import DAY_MS, HOUR_MS
from stream.metrics.keys import Key

CHANGED = Key("psi", "x0")
QUIET_WINDOWS, CHANGED_WINDOWS = 60, 150


class Detection(NamedTuple):
    delay: float
    """The mean. A change that is never found counts as the whole run."""
    alerts_per_incident: float
    start_error: float
    """The median distance, in windows, from the change to where the incident says it began."""


def normals(random, rows: int) -> dict:
    return {f"x{at}": random.standard_normal(rows) for at in range(FEATURES)}


def detection(outcomes: list[Outcome], change_at: int, key: Key = CHANGED) -> Detection:
    delays, alerts, errors = [], [], []
    for outcome in outcomes:
        mine = [each for each in outcome.incidents if each.key == key]
        found = [each for each in mine if outcome.raised_in(each) >= change_at]
        if any(each.raised_ms <= outcome.starts_ms[change_at] < (each.cleared_ms or np.inf) for each in mine):
            continue  # a false alert was open already, so the run has no delay
        delays.append(
            outcome.raised_in(found[0]) - change_at + 1 if found else len(outcome.starts_ms) - change_at
        )
        alerts += [len(found)] if found else []
        errors += [abs(outcome.began_in(found[0]) - change_at)] if found else []
    return Detection(np.mean(delays), np.mean(alerts or np.nan), np.median(errors or np.nan))


def step(shift: str, events: int, rows: int, seeds: range) -> Detection:
    def run(random) -> Outcome:
        stream = normals(random, events * (QUIET_WINDOWS + CHANGED_WINDOWS))
        stream["x0"][events * QUIET_WINDOWS :] = SHIFTS[shift](random, events * CHANGED_WINDOWS)
        return Monitor(normals(random, rows)).watch(hourly(stream, events))

    return detection([run(np.random.default_rng([seed, events, rows])) for seed in seeds], QUIET_WINDOWS)


def oracle(shift: str, events: int) -> float:
    """The delay of a CUSUM that knows the shift and both distributions, tuned to the same budget."""
    random = np.random.default_rng(0)
    stable = log_likelihood_ratio(shift, random.standard_normal((100_000, events))).sum(axis=1)
    changed = log_likelihood_ratio(shift, SHIFTS[shift](random, (20_000, events))).sum(axis=1)

    def fired(pool: np.ndarray, threshold: float, windows: int) -> np.ndarray:
        draws, sums = np.random.default_rng(1).choice(pool, (windows, 2000)), 0
        for window, evidence in enumerate(draws):
            draws[window] = sums = np.maximum(np.where(sums >= threshold, 0, sums) + evidence, 0)
        return draws >= threshold

    low, high = 0.0, 15.0
    for _ in range(10):
        middle = (low + high) / 2
        low, high = (middle, high) if fired(stable, middle, 500).mean() > BUDGET / FEATURES else (low, middle)
    return float(fired(changed, high, CHANGED_WINDOWS).argmax(axis=0).mean() + 1)


def ramp(events: int, rows: int, seeds: range, window: str = "1h") -> float:
    """The share of runs that alert before a rise of 0.5 sd over the first 100 windows has ended."""

    def run(random) -> bool:
        stream = hourly(normals(random, events * 100), events)
        stream["x0"] += np.repeat(np.arange(1, 101), events) * 0.005
        if window == "1d":
            stream["time_ms"] = stream["time_ms"][0] + (stream["time_ms"] - stream["time_ms"][0]) * 24
        return any(
            each.key == CHANGED
            for each in Monitor(normals(random, rows), window=window).watch(stream).incidents
        )

    return float(np.mean([run(np.random.default_rng([seed, events, rows])) for seed in seeds]))


def ramp_amid_cycles(window: str, seeds: range) -> float:
    """The same while cycles are being learnt. Only an alert that is open at the end counts."""
    length_ms = 100 * (HOUR_MS if window == "1h" else DAY_MS)

    def run(random) -> bool:
        reference, rest = streams.split(streams.cyclic(random, 57 + length_ms // DAY_MS, 40), 56, dated=False)
        share = (rest["time_ms"] - rest["time_ms"][0]) / length_ms
        rest["x0"] += 0.5 * reference["x0"].std() * share
        outcome = Monitor(reference, window=window).watch(
            {name: each[share < 1] for name, each in rest.items()}
        )
        return any(each.key == CHANGED and each.cleared_ms is None for each in outcome.incidents)

    return float(np.mean([run(np.random.default_rng(seed)) for seed in seeds]))


def step_amid_cycles(shift_sd: float, wander_sd: float, window: str, seeds: range) -> Detection:
    """A step two weeks after an eight-week reference."""

    def run(random) -> Outcome:
        reference, rest = streams.split(streams.cyclic(random, 56 + 14 + 28, 40, wander_sd), 56)
        rest["x0"] += shift_sd * reference["x0"].std() * (rest["time_ms"] >= rest["time_ms"][0] + 14 * DAY_MS)
        return Monitor(reference, window=window).watch(rest)

    return detection([run(np.random.default_rng(seed)) for seed in seeds], 14 * (24 if window == "1h" else 1))
