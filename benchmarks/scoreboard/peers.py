"""Evidently, NannyML and River on the scoreboard's streams, run in their own environment. Prints JSON.

Each scores one feature window by window. "Tuned" sets its threshold on stable windows of the very
reference in use, so that all features together keep the budget: more than a user could know.
"""

import json
import os
import sys
import warnings

# Both would report their use to their makers.
os.environ.update(NML_DISABLE_USAGE_LOGGING="1", DO_NOT_TRACK="1", EVIDENTLY_DISABLE_TELEMETRY="1")

import numpy as np
import pandas as pd
from evidently.legacy.calculations import stattests
from evidently.legacy.core import ColumnType
from nannyml import UnivariateDriftCalculator
from river.drift import PageHinkley

from benchmarks.scoreboard.shifts import BUDGET, CELLS, FEATURES, SHIFTS

warnings.simplefilter("ignore")
STABLE_WINDOWS, CHANGED_WINDOWS, RUN = 220_000, 1500, 150
PLAIN_WINDOWS, ODD_WINDOWS, RIVER_WINDOWS = 1000, 500, 33_000


def evidently(test, sign=1):
    def score(reference, windows):
        series = pd.Series(reference)
        results = [test(series, pd.Series(each), ColumnType.Numerical, None) for each in windows]
        return sign * np.array([each.drift_score for each in results]), np.array(
            [each.drifted for each in results]
        )

    return score


def nannyml(reference, windows):
    calculator = UnivariateDriftCalculator(
        ["x"], continuous_methods=["jensen_shannon"], chunk_size=windows.shape[1]
    )
    found = calculator.fit(pd.DataFrame({"x": reference})).calculate(pd.DataFrame({"x": windows.ravel()}))
    table = found.filter(period="analysis").to_df()["x"]["jensen_shannon"]
    return table["value"].to_numpy(), table["alert"].to_numpy()


def allowed(windows):
    return round(windows * BUDGET / FEATURES)


def oddest(reference, stable):
    """The stable windows that could set a threshold, since scoring them all would take hours.

    One that this misses can only lower the threshold, which favours the peer.
    """
    ordered, positions = np.sort(stable), (np.arange(stable.shape[1]) + 0.5) / stable.shape[1]
    ranks = np.searchsorted(np.sort(reference), ordered) / len(reference)
    shares = np.array([np.mean(np.floor(ranks * 10) == decile, axis=1) for decile in range(10)]) + 1e-4
    screens = (
        np.abs(ordered - np.quantile(reference, positions)).mean(axis=1),
        np.abs(ranks - positions).max(axis=1),
        np.sum((shares - 0.1) * np.log(shares / 0.1), axis=0),
        np.abs(np.log(stable.std(axis=1))),
    )
    return stable[np.unique([np.argsort(screen)[-ODD_WINDOWS:] for screen in screens])]


def window_by_window(score, reference, stable, odd, changed):
    """Windows are independent, so the mean delay is one over the share that alert."""
    _, alerts = score(reference, stable[:PLAIN_WINDOWS])
    threshold = np.sort(score(reference, odd)[0])[-allowed(len(stable)) - 1]
    found = {"default_false_alerts": 1000 * (1 - (1 - alerts.mean()) ** FEATURES), "default": {}, "tuned": {}}
    for shift, windows in changed.items():
        values, alerts = score(reference, windows)
        for setting, share in (("default", alerts.mean()), ("tuned", np.mean(values > threshold))):
            found[setting][shift] = (1 - (1 - share) ** RUN) / share if share else RUN
    return found


def river(stable, changed):
    """Page-Hinkley on each event, as River means it to be used."""

    def fired(windows, **settings):
        test, found = PageHinkley(**settings), np.zeros(len(windows), bool)
        for at, window in enumerate(windows.tolist()):
            for value in window:
                test.update(value)
                found[at] |= test.drift_detected
        return found

    def delays(**settings):
        runs = {shift: np.split(windows, len(windows) // RUN) for shift, windows in changed.items()}
        return {
            shift: np.mean(
                [
                    np.append(fired(np.vstack([stable[:60], run]), **settings)[60:-1], True).argmax() + 1
                    for run in each
                ]
            )
            for shift, each in runs.items()
        }

    low, high = 30.0, 110.0
    for _ in range(5):
        middle = (low + high) / 2
        low, high = (
            (middle, high)
            if fired(stable, delta=0.1, threshold=middle).sum() > allowed(len(stable))
            else (low, middle)
        )
    return {
        "default_false_alerts": 1000 * (1 - (1 - fired(stable[:PLAIN_WINDOWS]).mean()) ** FEATURES),
        "default": delays(),
        "tuned": delays(delta=0.1, threshold=high),
    }


SCORES = {
    "Evidently PSI": evidently(stattests.psi_stat_test),
    "Evidently KS": evidently(stattests.ks_stat_test, sign=-1),
    "Evidently Wasserstein": evidently(stattests.wasserstein_stat_test),
    "Evidently JS": evidently(stattests.jensenshannon_stat_test),
    "NannyML JS": nannyml,
}


def main():
    results = {}
    for events, rows in CELLS:
        random = np.random.default_rng([events, rows])
        reference, stable = random.standard_normal(rows), random.standard_normal((STABLE_WINDOWS, events))
        changed = {shift: draw(random, (CHANGED_WINDOWS, events)) for shift, draw in SHIFTS.items()}
        cell = results[f"{events}, {rows}"] = {"River Page-Hinkley": river(stable[:RIVER_WINDOWS], changed)}
        odd = oddest(reference, stable)
        for name, score in SCORES.items():
            print(f"{name}, n = {events}, m = {rows}", file=sys.stderr)
            cell[name] = window_by_window(score, reference, stable, odd, changed)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
