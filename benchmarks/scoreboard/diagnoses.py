"""Data drift or concept drift: ten scenarios with six features, through the real engine."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from benchmarks.scoreboard import false_alerts
from benchmarks.scoreboard.engine import Columns, Monitor, hourly
from stream.alerts.diagnosis import diagnosis_of
from stream.metrics.catalogue import label_figures

REFERENCE_ROWS, EVENTS, WINDOWS = 5000, 2500, 6
WEIGHTS = np.array([0.9, -0.7, 0.5, 0.4, 0, 0])


@dataclass(frozen=True)
class Scenario:
    truth: str
    shift: float = 0
    """Of two features that matter, in standard deviations."""
    correlation: float = 0.5
    labelled: float = 1
    flaw: str = ""
    """What the model has always left out."""
    concept: str = ""


SCENARIOS = {
    "stable": Scenario("no_drift"),
    "stable, 30% of labels": Scenario("no_drift", labelled=0.3),
    "inputs shift, right model": Scenario("data_drift", shift=0.6),
    "inputs shift, imperfect model": Scenario("data_drift", shift=0.6, flaw="omitted"),
    "inputs shift, truth outside the basis": Scenario("data_drift", shift=0.6, flaw="wavy"),
    "a correlation flips": Scenario("data_drift", correlation=-0.5, flaw="omitted"),
    "the base rate moves 5 points": Scenario("concept_drift", concept="base rate"),
    "the concept moves, calibration by score unchanged": Scenario("concept_drift", concept="unused feature"),
    "only an interaction moves": Scenario("concept_drift", concept="interaction"),
    "both kinds": Scenario("both", shift=0.6, concept="base rate"),
}
INPUTS_ONLY_IMPERFECT = [name for name, each in SCENARIOS.items() if each.flaw]


def rows(random, count: int, scenario: Scenario, is_reference: bool) -> Columns:
    now = Scenario("", flaw=scenario.flaw) if is_reference else scenario
    x = random.standard_normal((6, count))
    x[1] = now.correlation * x[0] + np.sqrt(1 - now.correlation**2) * x[1]
    x[[0, 2]] += now.shift
    believed = -0.9 + WEIGHTS @ x
    flaws = {
        "": 0,
        "omitted": 0.3 * (x[0] ** 2 - 1) + 0.4 * x[0] * x[1] + 0.4 * x[2],
        "wavy": np.sin(2 * x[0]) + 0.5 * np.abs(x[2]) * np.sign(x[3]),
    }
    changes = {"": 0, "base rate": 0.28, "unused feature": 0.4 * x[4], "interaction": 0.4 * x[3] * x[5]}
    label = (random.random(count) < expit(believed + flaws[now.flaw] + changes[now.concept])).astype(float)
    return {
        **{f"x{at}": values for at, values in enumerate(x)},
        "score": expit(believed),
        "decision": (believed > 0).astype(int),
        "label": np.where(random.random(count) < now.labelled, label, np.nan),
    }


def diagnoses(name: str, seeds: range) -> list[str]:
    def run(random) -> str:
        monitor = Monitor(rows(random, REFERENCE_ROWS, SCENARIOS[name], is_reference=True))
        outcome = monitor.watch(
            hourly(rows(random, EVENTS * WINDOWS, SCENARIOS[name], is_reference=False), EVENTS)
        )
        return diagnosis_of(outcome.found).state

    return [run(np.random.default_rng([seed, list(SCENARIOS).index(name)])) for seed in seeds]


def shift_under_no_change(seeds: range, events: int = 1000) -> float:
    """The mean `concept_shift_absolute` over windows in which nothing has changed."""

    def run(random) -> float:
        monitor = Monitor(rows(random, REFERENCE_ROWS, SCENARIOS["stable"], is_reference=True))
        (judged,) = monitor.watch(
            hourly(rows(random, events * 10, SCENARIOS["stable"], False), events)
        ).found.by_plan
        found = {each.key.metric: each.value for each in label_figures(monitor.plan, judged.summaries)}
        return found["concept_shift_absolute"].mean()

    return float(np.mean([run(np.random.default_rng(seed)) for seed in seeds]))


def stable(seeds: range) -> false_alerts.Rate:
    return false_alerts.stable(
        lambda random, count: rows(random, count, SCENARIOS["stable"], False), 200, 5000, seeds
    )


def share_undecided(events: int, reference_rows: int, seeds: range, windows: int = 200) -> float:
    """Of the windows of a stable stream with labels, after the first ten."""

    def run(random) -> float:
        monitor = Monitor(rows(random, reference_rows, SCENARIOS["stable"], is_reference=True))
        found = monitor.watch(
            hourly(rows(random, events * windows, SCENARIOS["stable"], False), events)
        ).found
        (judged,) = found.by_plan
        so_far = (replace(found, by_plan=[judged[:end]]) for end in range(11, windows + 1))
        return np.mean([diagnosis_of(each).state == "undecided" for each in so_far])

    return float(np.mean([run(np.random.default_rng(seed)) for seed in seeds]))
