"""Finding the label by its values, whatever its name.

Features go with the score too, since the model reads them. But only the label is what the score *says*: its
mean among rows of like score is that score. And unlike a decision, it does not follow from the score.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from detectors.arrays import Floats
from stream.onboarding.inference.profile import Profile

_FEWEST_ROWS = 100
_BINS = 10
_MOST_MISS = 0.6  # of what the label's overall mean would miss the score by
_LEAST_UNEXPLAINED = 0.02  # of its variance; with less, it is worked out from the score
_AGREEMENT_Z = 5


def likely_label(columns: Sequence[Profile], found: Mapping[str, Profile]) -> Profile | None:
    """Of the columns that have no role, given those that have one."""
    score, decision = found.get("score"), found.get("decision")
    plain = [column for column in columns if column.kind in ("numeric", "categorical")]
    if decision and len(decision.counts) > 2 and not score:
        return next((column for column in plain if _agrees(column, decision)), None)
    if not score:
        return None
    is_chance = bool(np.nanmin(score.numbers) >= 0 and np.nanmax(score.numbers) <= 1)
    misses = {column: _miss(_readings(column, is_chance), score.numbers) for column in plain}
    best = min(misses, key=misses.__getitem__, default=None)
    return best if best and misses[best] < _MOST_MISS else None


def _readings(column: Profile, is_chance: bool) -> list[Floats]:
    """As a number: for a probability, each of its two values in turn as 1."""
    if not is_chance:
        return [column.numbers] if column.kind == "numeric" and len(column.counts) > 2 else []
    if len(column.counts) != 2:
        return []
    labels = np.array(column.categories.labels.to_pylist(), object).take(column.categories.indices)
    return [np.where(column.present, labels == name, np.nan) for name in column.counts]


def _miss(readings: Sequence[Floats], scores: Floats) -> float:
    misses = [np.inf]
    for values in readings:
        known = np.flatnonzero(np.isfinite(values) & np.isfinite(scores))
        if len(known) >= _FEWEST_ROWS and values[known].std():
            order = known[np.argsort(scores[known], kind="stable")]
            said, seen = (
                np.array([part.mean() for part in np.array_split(own[order], _BINS)])
                for own in (scores, values)
            )
            roughness = np.mean(np.diff(values[order]) ** 2) / 2 / values[known].var()
            if roughness > _LEAST_UNEXPLAINED and (spread := np.abs(said - said.mean()).mean()):
                # A column that does not move with the score at all misses by the whole spread.
                misses.append(np.abs(seen - said).mean() / spread)
    return float(min(misses))


def _agrees(column: Profile, decision: Profile) -> bool:
    """Whether it has the decision's classes, and is the same more often than by chance but not always."""
    if len(column.counts.keys() & decision.counts.keys()) < 0.8 * max(
        len(column.counts), len(decision.counts)
    ):
        return False
    own, other = (
        np.array(each.categories.labels.to_pylist(), object).take(each.categories.indices)
        for each in (column, decision)
    )
    rows = int(column.present.sum())
    chance = (
        sum(count * decision.counts.get(name, 0) for name, count in column.counts.items()) / rows / len(other)
    )
    return bool(chance + _AGREEMENT_Z * np.sqrt(chance / rows) < np.mean((own == other)[column.present]) < 1)
