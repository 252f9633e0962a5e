"""How far features have moved the score in a period that ends with a window which raises incidents."""

from collections.abc import Callable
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


class Impacts:
    """The surrogate's own figures serve where one feature has moved, and they account for the output's move.

    In any other case, trees are fitted to the window's scored rows and the reference's.
    """

    def __init__(self, plan: Plan, period: Floats, attribution: Callable[[], Attribution] | None) -> None:
        self._plan, self.period, self._attribution = plan, period, attribution

    @cached_property
    def moved(self) -> list[str]:
        """The features that differ from the reference by more than chance."""
        plan = self._plan
        return [
            own.name
            for own in map(plan.by_name.__getitem__, plan.config.features)
            if psi_of(plan, own, self.period) > _OVER_NOISE * noise_of(plan, own, self.period[None])[0]
        ]

    @cached_property
    def by_feature(self) -> dict[str, float]:
        """For each that the surrogate has."""
        plan, period = self._plan, self.period
        found = {name: float(np.nan_to_num(own)) for name, own in score_impacts(plan, period).items()}
        if not (plan.surrogate and self.moved and self._attribution):
            return found
        missed = abs(output_change(plan, period) - sum(found.values()))
        if len(self.moved) > 1 or missed > _MOST_MISSED_SD * plan.surrogate.sd:
            for name in plan.surrogate.codes.keys() & self.moved:
                before, now = (shares(plan.counts(own, name)) for own in (plan.reference, period))
                found[name] = self._attribution().impact(name, before, now, plan.by_name[name].is_ordered)
        return found


def attribution_of(plan: Plan, scored: ScoredRows) -> Attribution:
    """From a window's rows and the reference's."""
    assert plan.surrogate
    (earlier, before), (codes, outputs) = plan.surrogate.rows, columns_of(plan, scored)
    codes = {name: np.append(earlier[name], codes[name]) for name in codes}
    # One wild output would outweigh all the others.
    ends = [np.quantile(own, _USUAL, method="nearest") for own in (before, outputs) if len(own)]
    outputs = np.append(before, outputs).clip(np.min(ends), np.max(ends))
    inputs = {name: code_order(plan.by_name[name], codes[name], outputs) for name in codes}
    return Attribution(inputs, codes, outputs, len(before))
