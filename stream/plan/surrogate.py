"""The surrogate: the model's output as a sum of one effect for each feature's bin.

It needs only counts, so any window can say how far each feature has moved the output. It also keeps
some rows, with which `alerts.impacts` tells apart features that move at once.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from detectors.arrays import Floats, Ints
from stream.plan.fields.base import ABSENT, VALUES, Field, Stored
from stream.plan.outcome import fair_sample

_BINS = 20
_ROWS_A_BIN = 25
_PRIOR_ROWS = 3
_PASSES = 12  # of backfitting; correlated features need about ten to share out what they have in common
_MOST_CELLS = 2_000_000
_FEWEST_ROWS = 5000
_MOST_ROWS = 20_000
_KEPT_ROWS = 3000
_KEPT_FEATURES = 32


class Surrogate(Stored):
    """Effects are in the output's units. A code that the reference lacks has none."""

    output: str
    """The score or, without one, the decision."""
    effects: dict[str, list[float]]
    """By feature and code."""
    sd: float
    explained: float
    """The share of the output's variance that the effects account for."""
    codes: dict[str, bytes]
    """Of some of the reference's rows, for the features with the largest effects."""
    outputs: bytes
    """Of those rows, as 32-bit floats."""

    @classmethod
    def fit(
        cls, features: Sequence[Field], codes: Mapping[str, Ints], output: str, values: Floats
    ) -> Surrogate | None:
        """None if the output does not vary."""
        most = int(np.clip(_MOST_CELLS // len(features), _FEWEST_ROWS, _MOST_ROWS))
        rows = fair_sample([codes[field.name] for field in features], values, most)
        if len(rows) < 2 or not (sd := float(values[rows].std())):
            return None
        left = values[rows] - values[rows].mean()
        merging = [_merged(field, codes[field.name][rows]) for field in features]
        bins = [own.take(codes[field.name][rows]) for own, field in zip(merging, features, strict=True)]
        sizes = [
            np.bincount(own, minlength=merged.max() + 1) for own, merged in zip(bins, merging, strict=True)
        ]
        effects = [np.zeros(len(size)) for size in sizes]
        for _ in range(_PASSES):
            for own, size, effect in zip(bins, sizes, effects, strict=True):
                step = (np.bincount(own, left, len(size)) - _PRIOR_ROWS * effect) / (size + _PRIOR_ROWS)
                effect += step
                left -= step.take(own)
        free = max(len(rows) - sum(np.count_nonzero(size) - 1 for size in sizes), 1)
        by_code = {
            field.name: effect.take(merged).tolist()
            for field, effect, merged in zip(features, effects, merging, strict=True)
        }
        spreads = {
            field.name: size @ effect**2
            for field, size, effect in zip(features, sizes, effects, strict=True)
            if field.value_bins + 2 <= 256
        }
        largest = sorted(spreads, key=lambda name: -spreads[name])[:_KEPT_FEATURES]
        kept = rows[:: -(-len(rows) // _KEPT_ROWS)]
        return cls(
            output=output,
            effects=by_code,
            sd=sd,
            explained=max(1 - left @ left / free / sd**2, 0),
            codes={name: codes[name][kept].astype(np.uint8).tobytes() for name in largest},
            outputs=values[kept].astype("<f4").tobytes(),
        )

    @property
    def rows(self) -> tuple[dict[str, Ints], Floats]:
        """`codes` and `outputs` as arrays."""
        codes: dict[str, Ints] = {name: np.frombuffer(own, np.uint8) for name, own in self.codes.items()}
        return codes, np.frombuffer(self.outputs, "<f4")

    def of_fields(self, names: Collection[str]) -> Surrogate | None:
        """With only those. None if its output or all of its features are gone."""
        effects, codes = (
            {name: own for name, own in by_name.items() if name in names}
            for by_name in (self.effects, self.codes)
        )
        is_left = effects and self.output in names
        return self.model_copy(update={"effects": effects, "codes": codes}) if is_left else None


def _merged(field: Field, codes: Ints) -> Ints:
    """Each code's bin. Numbers are merged into about equal shares, so that far ones count as the ends do."""
    bins = np.arange(field.value_bins + 2)
    counts = np.bincount(codes, minlength=len(bins))[VALUES]
    if field.is_ordered and counts.any():
        ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
        ranks = ranks[np.flatnonzero(counts)[(np.cumsum(counts > 0) - 1).clip(0)]]
        bins[VALUES] = np.unique(
            np.floor(ranks * np.clip(len(codes) // _ROWS_A_BIN, 2, _BINS)), return_inverse=True
        )[1]
    bins[ABSENT] = bins[VALUES].max() + 1
    return bins
