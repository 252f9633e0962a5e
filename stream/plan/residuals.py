"""What the surrogate leaves of each output, beside the effects of the features that matter most."""

from collections.abc import Iterable, Mapping

import numpy as np

from detectors.arrays import Floats, Ints, shares
from stream.plan.surrogate import Surrogate

STEPS = 128
"""Factors are whole numbers up to this, so that their products add up exactly in any order."""
_REACH_SD = 2
_MOST_FEATURES = 8
_LEAST_RESIDUAL_SD = 0.1  # of the output, so that a nearly exact surrogate does not magnify rounding
_LEAST_VARIANCE = 0.004


class Residuals:
    """Spreads are those of the surrogate's own rows."""

    def __init__(self, surrogate: Surrogate) -> None:
        codes, outputs = surrogate.rows
        self.output = surrogate.output
        self.effects = {name: np.array(surrogate.effects[name]) for name in codes}
        spreads = {name: own.take(codes[name]).std() for name, own in self.effects.items()}
        self.features = [name for name in codes if spreads[name]][:_MOST_FEATURES]
        self._along = [_steps(self.effects[name] / spreads[name]) for name in self.features]
        left = self._left(codes, outputs)
        self._mean, self._sd = left.mean(), max(float(left.std()), _LEAST_RESIDUAL_SD * surrogate.sd)
        factors = self.factors(codes, outputs) / STEPS
        self.variances = (factors * factors[0]).var(axis=1).clip(_LEAST_VARIANCE)
        """Of the residual times each factor, both over `STEPS`."""
        self._levels = {name: len(np.unique(own)) for name, own in self.effects.items()}

    def effects_sd(self, counts: Iterable[Floats]) -> Floats:
        """From the counts by code of each of `features`: a row for each one's mean effect, and its spread."""
        mixes = list(zip(map(shares, counts), self._along, strict=True))
        means = np.array([mix @ along for mix, along in mixes])
        squares = np.array([mix @ along**2 for mix, along in mixes])
        return np.vstack([means, np.sqrt((squares - means**2).clip(0))]) * (_REACH_SD / STEPS)

    def overfit_sd(self, rows: float) -> Floats:
        """How far each mean product may lie from that of new rows, if so many were fitted."""
        free = sum(self._levels.values())
        by_feature = np.sqrt([self._levels[name] / max(rows, 1) for name in self.features])
        return np.append(2 * free / max(rows - free, 1), by_feature)

    def factors(self, codes: Mapping[str, Ints], outputs: Floats) -> Floats:
        """The residuals, and then the effects of each of `features`. No output leaves no residual."""
        factors = np.empty((1 + len(self.features), len(outputs)))
        factors[0] = _steps((self._left(codes, outputs) - self._mean) / self._sd)
        factors[0, np.isnan(outputs)] = 0
        for row, name, by_code in zip(factors[1:], self.features, self._along, strict=True):
            by_code.take(codes[name], out=row, mode="clip")
        return factors

    def _left(self, codes: Mapping[str, Ints], outputs: Floats) -> Floats:
        left = outputs.astype(float)
        for name, effects in self.effects.items():
            left -= effects.take(codes[name], mode="clip")
        return left


def _steps(deviates: Floats) -> Floats:
    return np.asarray(np.rint(deviates.clip(-_REACH_SD, _REACH_SD) * (STEPS / _REACH_SD)))
