"""How soon a new topic shows in a vector or a text, and how quiet each is without one."""

import numpy as np
import pyarrow as pa

import stream
from benchmarks.scoreboard.engine import START_MS
from benchmarks.scoreboard.topics import CASES, RUN, Case, corpus
from stream.config.values import HOUR_MS

_QUIET_WINDOWS, _STABLE_ROWS = 60, 200_000
_TYPES = {"embedding": "vector", "text": "text"}


def _raised_in(name: str, column: str, case: Case, rows: np.ndarray) -> np.ndarray:
    """`rows` has a line for each window. Gives the number of each window that raised a change."""
    table, times_ms = corpus(name).select([column]), START_MS + np.indices(rows.shape)[0].ravel() * HOUR_MS
    model = {"window": "1h", "fields": {"timestamp": "at"}, "features": {column: _TYPES[column]}}
    events = table.take(rows.ravel()).append_column("at", pa.array(times_ms))
    report = stream.replay(events, {"models": {"m": model}}, reference=table.take(case.reference))
    return (report.changes["raised"].astype("int64").to_numpy() - START_MS) // HOUR_MS - 1


def delay(name: str, column: str, events: int, seeds: range) -> float:
    """The mean. A change that is never found counts as the whole run."""
    delays = []
    for number in CASES:
        case = Case.of(name, number)
        for random in (np.random.default_rng([seed, number]) for seed in seeds):
            parts = case.draw(random, (_QUIET_WINDOWS, events), False), case.draw(random, (RUN, events), True)
            raised = _raised_in(name, column, case, np.vstack(parts)) - _QUIET_WINDOWS + 1
            delays.append(min(raised[raised > 0], default=RUN))
    return float(np.mean(delays))


def false_alerts(name: str, column: str, events: int, seeds: range) -> float:
    """Per 1,000 windows. Each run has a reference of its own."""
    raised, windows = 0, _STABLE_ROWS // events
    for seed in seeds:
        case = Case.of(name, seed)
        raised += len(
            _raised_in(
                name, column, case, case.draw(np.random.default_rng([seed, 1]), (windows, events), False)
            )
        )
    return 1000 * raised / windows / len(seeds)
