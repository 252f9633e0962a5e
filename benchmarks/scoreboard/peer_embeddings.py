"""Evidently's four methods for embeddings, run in its own environment. Prints each one's delays as JSON.

A threshold is set on stable windows of the very reference in use. Its methods are slow, so a normal curve
is fitted to the scores. Their tail is heavier than that, which favours Evidently.
"""

import json
import os
import warnings

os.environ.update(DO_NOT_TRACK="1", EVIDENTLY_DISABLE_TELEMETRY="1")  # it would report its use

import numpy as np
import pandas as pd
from evidently.legacy.metrics.data_drift import embedding_drift_methods as methods
from scipy.stats import norm

from benchmarks.scoreboard.shifts import BUDGET
from benchmarks.scoreboard.topics import CASES, CORPORA, RUN, WINDOWS, Case, corpus

warnings.simplefilter("ignore")
SCORED_WINDOWS = {"distance": 400, "mmd": 30, "model": 30, "ratio": 20}


def delay(method: str, vectors: np.ndarray, case: Case, events: int) -> float:
    random, score = np.random.default_rng(0), getattr(methods, method)()
    stable, changed = (
        np.array(
            [
                score(pd.DataFrame(vectors[rows]), pd.DataFrame(vectors[case.reference]))[0]
                for rows in case.draw(random, (SCORED_WINDOWS[method], events), is_changed)
            ]
        )
        for is_changed in (False, True)
    )
    threshold = stable.mean() + norm.isf(BUDGET) * stable.std(ddof=1)
    share = np.nan_to_num(norm.sf(threshold, changed.mean(), changed.std(ddof=1)))
    return float(np.sum((1 - share) ** np.arange(RUN)))


def main() -> None:
    results = {}
    for name in CORPORA:
        vectors = np.stack(corpus(name)["embedding"].to_numpy())
        for events in WINDOWS:
            found = results[f"{name}, {events}"] = {}
            for method in SCORED_WINDOWS:
                if not found or events == WINDOWS[0]:  # large windows would take hours
                    found[method] = np.mean(
                        [delay(method, vectors, Case.of(name, at), events) for at in CASES]
                    )
    print(json.dumps(results))


main()
