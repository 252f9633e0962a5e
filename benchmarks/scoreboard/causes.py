"""One thing goes wrong, and a real model scores the faulty rows anew. Is it one change, rightly named?"""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.scoreboard import tables
from benchmarks.scoreboard.engine import Columns, Monitor, hourly
from detectors import population_stability_index
from stream.alerts.changes import Change

REFERENCE_ROWS, EVENTS, CALM_WINDOWS, FAULTY_WINDOWS = 10_000, 1000, 10, 20
_NOT_FEATURES = ("event_id", "timestamp", "score", "decision", "label")
TABLES = {"hotel_bookings": ["agent"], "bank_marketing": [], "german_credit": [], "police_stops": []}
"""Each with the numbers in it that are codes. The rules were settled on all but the last."""


class World:
    """A table's rows, drawn independently, and a boosted model that was fitted to others of them."""

    def __init__(self, name: str) -> None:
        packaged = {own.name: own.load for own in tables.TABLES}
        shared = partial(pd.read_parquet, Path(os.environ["DRIFTGAUGE_TEST_DATA"]) / f"{name}.parquet")
        frame = packaged.get(name, shared)().sample(frac=1, random_state=0)
        self.features = [column for column in frame if column not in _NOT_FEATURES]
        self.columns = {
            column: frame[column].to_numpy(float)
            if frame[column].dtype.kind in "if" and column not in TABLES[name]
            else pd.factorize(frame[column], use_na_sentinel=False)[0]
            for column in self.features
        } | {"label": frame["label"].to_numpy(float)}
        self.numeric = [
            own
            for own in self.features
            if self.columns[own].dtype.kind == "f" and len(np.unique(self.columns[own])) >= 10
        ]
        self._fitted = len(frame) // 3
        self.model, self.older_model = self._fit(self.features), self._fit(self.features[::2])
        self.cut_off = np.quantile(
            self.model(self.draw(np.random.default_rng(0), 5000)), 1 - frame["label"].mean()
        )

    def _fit(self, names: list[str]) -> Callable[[Columns], np.ndarray]:
        def matrix(rows: Columns) -> np.ndarray:
            return np.column_stack([rows[name] for name in names])

        model = HistGradientBoostingClassifier(
            max_iter=40, learning_rate=0.2, max_leaf_nodes=12, random_state=0
        )
        model.fit(matrix(self.columns)[: self._fitted], self.columns["label"][: self._fitted])
        return lambda rows: model.predict_proba(matrix(rows))[:, 1]

    def draw(self, random, count: int, weights: np.ndarray | None = None) -> Columns:
        weights = np.ones(len(self.columns["label"])) if weights is None else weights
        weights = weights * (np.arange(len(weights)) >= self._fitted)
        rows = random.choice(len(weights), count, p=weights / weights.sum())
        return {name: values[rows] for name, values in self.columns.items()}

    def scored(self, rows: Columns, score: np.ndarray | None = None, cut_off: float | None = None) -> Columns:
        score = self.model(rows) if score is None else score
        return rows | {"score": score, "decision": (score > (cut_off or self.cut_off)).astype(int)}

    def changes(self, random, faulty: Columns, has_labels: bool = True) -> list[Change]:
        """Those that the fault brings, the most pressing first."""
        calm, reference = (
            self.scored(self.draw(random, rows)) for rows in (CALM_WINDOWS * EVENTS, REFERENCE_ROWS)
        )
        if not has_labels:
            del calm["label"], reference["label"]
        rows = hourly({name: np.concatenate([calm[name], faulty[name]]) for name in calm}, EVENTS)
        outcome = Monitor(reference).watch(rows)
        return [
            own
            for own in outcome.found.changes
            if max(each.raised_ms for each in own.incidents) > outcome.starts_ms[CALM_WINDOWS]
        ]


def _broken(change: Callable) -> Callable:
    def fault(world: World, random, rows: Columns, name: str) -> Columns:
        return world.scored(rows | {name: change(random, rows[name])})

    return fault


def _new_mix(world: World, random, rows: Columns, name: str) -> Columns:
    """Whole rows are drawn with other weights, so the concept holds."""
    ranks = pd.Series(world.columns[name]).rank(pct=True).fillna(0.5).to_numpy()
    return world.scored(world.draw(random, len(rows[name]), np.exp(2.5 * ranks)))


def _new_concept(world: World, random, rows: Columns, name: str) -> Columns:
    is_hit = (rows[name] >= np.nanmedian(rows[name])) & (random.random(len(rows[name])) < 0.25)
    return world.scored(rows | {"label": np.where(is_hit, 1 - rows["label"], rows["label"])})


class Fault(NamedTuple):
    cause: str
    make: Callable


FAULTS = {
    "A feature is all null": Fault("pipeline", _broken(lambda _, values: values * np.nan)),
    "A feature is x 100": Fault("pipeline", _broken(lambda _, values: values * 100)),
    "A feature is frozen": Fault(
        "pipeline", _broken(lambda _, values: np.full_like(values, np.nanmin(values)))
    ),
    "10% of a feature are -999": Fault(
        "pipeline", _broken(lambda random, values: np.where(random.random(len(values)) < 0.1, -999, values))
    ),
    "The population moves along a feature": Fault("inputs", _new_mix),
    "Another model version": Fault(
        "model", lambda world, _, rows, __: world.scored(rows, world.older_model(rows))
    ),
    "A new cut-off": Fault("model", lambda world, _, rows, __: world.scored(rows, cut_off=world.cut_off / 2)),
    "Labels change for the same inputs": Fault("concept", _new_concept),
}


def one_cause(world: World, fault: Fault, seeds: range) -> Iterator[list[Change]]:
    for seed in seeds:
        random, name = np.random.default_rng(seed), world.numeric[seed % len(world.numeric)]
        yield world.changes(
            random, fault.make(world, random, world.draw(random, FAULTY_WINDOWS * EVENTS), name)
        )


def three_features(world: World, move: Callable, seeds: range) -> Iterator[tuple[bool, bool]]:
    """Whether the change's `field` is the one whose move shifts the mean score most, and whether PSI's is."""
    for seed in seeds:
        random = np.random.default_rng(seed)
        rows = world.draw(random, FAULTY_WINDOWS * EVENTS)
        movable = [
            name for name in world.features if pd.Series(rows[name]).value_counts(normalize=True).max() < 0.7
        ]
        movable = [name for name in movable if move is redrawn or rows[name].dtype.kind == "f"]
        moved = {
            name: move(random, rows[name]) for name in map(str, random.choice(movable, 3, replace=False))
        }
        truth = max(
            moved, key=lambda name: abs(np.mean(world.model(rows | {name: moved[name]}) - world.model(rows)))
        )
        by_psi = max(moved, key=lambda name: population_stability_index(rows[name], moved[name]))
        found = world.changes(random, world.scored(rows | moved), has_labels=False)
        yield bool(found) and found[0].field == truth, by_psi == truth


def shifted(random, values: np.ndarray) -> np.ndarray:
    """Up or down by 0.5 to 1.5 in normal scores, so each row keeps its rank and takes a possible value."""
    ties_at_random = pd.Series(values).sample(frac=1, random_state=random).rank(method="first").sort_index()
    scores = special.ndtri((ties_at_random - 0.5) / np.isfinite(values).sum())
    ranks = special.ndtr(scores + random.choice([-1, 1]) * random.uniform(0.5, 1.5))
    ordered = np.sort(values[np.isfinite(values)])
    return np.where(
        np.isnan(values), np.nan, ordered[np.rint(ranks.fillna(0) * (len(ordered) - 1)).astype(int)]
    )


def redrawn(random, values: np.ndarray) -> np.ndarray:
    """Some come from the top or the bottom third instead, which also parts them from the other features."""
    ordered = np.sort(values[np.isfinite(values)])
    is_moved = random.random(len(values)) < random.uniform(0.4, 0.8)
    third = np.array_split(ordered, 3)[random.choice([0, 2])]
    return np.where(is_moved, random.choice(third, len(values)), values)
