"""How far features have moved the score, by the time that a window raises incidents."""

from functools import cached_property

import numpy as np

from detectors.arrays import Floats, shares
from detectors.attribution import Attribution
from stream.metrics.families.blame import output_change, score_impacts
from stream.metrics.families.fields import noise_of, psi_of
from stream.plan.outcome import code_order
from stream.plan.plan import Plan
from stream.windows.scored_rows import ScoredRows, columns_of

_OVER_NOISE = 1.5  # since one of many features will pass the noise level by chance
_MOST_MISSED_SD = 0.05  # of the output
_USUAL = 0.01, 0.99


def moved_features(plan: Plan, period: Floats) -> list[str]:
    """Those that differ from the reference by more than chance, in that summary."""
    return [
        own.name
        for own in map(plan.by_name.__getitem__, plan.config.features)
        if psi_of(plan, own, period) > _OVER_NOISE * noise_of(plan, own, period[None])[0]
    ]


class Impacts:
    """The surrogate's own figures serve where one feature has moved, and they account for the output's move.

    In any other case, trees are fitted to the window's scored rows and the reference's.
    """

    def __init__(self, plan: Plan, scored: ScoredRows | None) -> None:
        self._plan, self._scored = plan, scored
        self._known: dict[bytes, dict[str, float]] = {}

    def of(self, period: Floats) -> dict[str, float]:
        """For each feature that the surrogate has. `period` is a summary that ends with the window."""
        if (key := period.tobytes()) not in self._known:
            self._known[key] = self._worked_out(period)
        return self._known[key]

    def _worked_out(self, period: Floats) -> dict[str, float]:
        plan, moved = self._plan, moved_features(self._plan, period)
        found = {name: float(np.nan_to_num(own)) for name, own in score_impacts(plan, period).items()}
        if not (plan.surrogate and moved) or self._scored is None:
            return found
        missed = abs(output_change(plan, period) - sum(found.values()))
        if len(moved) > 1 or missed > _MOST_MISSED_SD * plan.surrogate.sd:
            for name in plan.surrogate.codes.keys() & moved:
                before, now = (shares(plan.counts(own, name)) for own in (plan.reference, period))
                found[name] = self._attribution.impact(name, before, now, plan.by_name[name].is_ordered)
        return found

    @cached_property
    def _attribution(self) -> Attribution:
        plan, surrogate = self._plan, self._plan.surrogate
        assert surrogate and self._scored is not None
        codes, outputs = columns_of(plan, self._scored)
        codes = {
            name: np.append(np.frombuffer(surrogate.codes[name], np.uint8), codes[name]) for name in codes
        }
        before = np.frombuffer(surrogate.outputs, "<f4")
        # One wild output would outweigh all the others.
        ends = [np.quantile(own, _USUAL, method="nearest") for own in (before, outputs) if len(own)]
        outputs = np.append(before, outputs).clip(np.min(ends), np.max(ends))
        inputs = {name: code_order(plan.by_name[name], codes[name], outputs) for name in codes}
        return Attribution(inputs, codes, outputs, len(before))
