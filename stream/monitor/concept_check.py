"""Deciding whether the label has moved for the same inputs, on samples of labelled rows.

It means "not explained by the monitored inputs": a cause that is not among them looks like concept drift.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import special

from detectors.arrays import Floats, Ints, Mask, shares
from detectors.budgeted import State
from detectors.concept import change_deviates
from stream.windows.cohort import Cohort
from stream.windows.labelling import Axis, Labelling
from stream.windows.layout import DECISION_STATES, Sum
from stream.windows.outcomes import SAMPLE_ROWS, targets
from stream.windows.plan import STATE, Plan
from stream.windows.tumbling import Window

TOO_FEW_LABELS = -1.0
_FEWEST_ROWS = 1000
_RECENT_ROWS = 2 * SAMPLE_ROWS
_TO_CONFIRM, _TO_KEEP = 0.002, 0.5
"""Chances of a false finding. A suspicion is tested again and again, so each test gets a small one."""
_LONGEST_PAUSE_WINDOWS = 32
_LEAST_OVERLAP = 0.2


@dataclass(frozen=True)
class Rows:
    """Labelled rows, ready for the test."""

    codes: Ints
    figures: Floats
    """By row: the target, what the model foresaw, the events that it stands for, and its window's start."""

    @classmethod
    def of(cls, plan: Plan, sample: Cohort, summary: Floats, start_ms: int = 0) -> "Rows":
        assert plan.labelling
        sample = sample[np.argsort(sample.ids, kind="stable")]
        (target, foreseen), sums = targets(plan, plan.labelling, sample), summary[plan.layout.label_sums]
        weights, is_high = sample.weights, target > 0.5
        high = sums[Sum.HIGH]
        for side, total in ((is_high, high), (~is_high, sums[Sum.ROWS] - high)):
            weights[side] *= total / max(weights[side].sum(), 1)
        return cls(sample.codes, np.array([target, foreseen, weights, np.full(len(sample), start_ms)]))

    def __len__(self) -> int:
        return int(self.codes.shape[1])

    def __getitem__(self, keep: Mask) -> "Rows":
        return Rows(self.codes[:, keep], self.figures[:, keep])

    def then(self, newer: "Rows") -> "Rows":
        """Both, less the oldest whole windows that are not needed to make up the limit."""
        both = Rows(np.hstack([self.codes, newer.codes]), np.hstack([self.figures, newer.figures]))
        return both[both.figures[3] >= both.figures[3, -_RECENT_ROWS]] if len(both) > _RECENT_ROWS else both


class ConceptCheck:
    def __init__(self, plan: Plan, state: State | None) -> None:
        self._plan = plan
        nothing = Rows(np.zeros((len(plan.cohort_rows), 0), np.uint8), np.zeros((4, 0)))
        self.reference = Rows(state["reference_codes"], state["reference_figures"]) if state else nothing
        self.recent = Rows(state["recent_codes"], state["recent_figures"]) if state else nothing
        progress: list[float] = state["progress"].tolist() if state else [np.nan, 0, 0, 0]
        self.evidence, self._untested_rows, self._pause, self._paused = progress
        """The largest deviate over the one that confirms; NaN with no suspicion."""

    def state(self) -> State:
        return {
            "reference_codes": self.reference.codes,
            "reference_figures": self.reference.figures,
            "recent_codes": self.recent.codes,
            "recent_figures": self.recent.figures,
            "progress": np.array([self.evidence, self._untested_rows, self._pause, self._paused], float),
        }

    def add(self, window: Window, summary: Floats, sample: Cohort | None) -> None:
        if sample:
            self.recent = self.recent.then(Rows.of(self._plan, sample, summary, window.start_ms))
            self._untested_rows += len(sample)

    def confirms(self, suspected_since_ms: int | None) -> bool:
        """Tests anew when half of the rows are new, and less often the longer the answer stays the same."""
        if suspected_since_ms is None:
            self.evidence, self._pause, self._paused = np.nan, 0, 0
            return False
        rows, was_confirmed = self.recent[self.recent.figures[3] >= suspected_since_ms], self.evidence >= 1
        self._paused += 1
        if not self.evidence >= 0 and len(rows) < _FEWEST_ROWS:
            self.evidence = TOO_FEW_LABELS
        elif not self.evidence >= 0 or (self._untested_rows >= len(rows) / 2 and self._paused > self._pause):
            deviates = np.abs(_deviates(self._plan, self.reference, rows))
            self.evidence = deviates.max() / -special.ndtri(_TO_CONFIRM / 2 / len(deviates))
            if was_confirmed and deviates.max() > -special.ndtri(_TO_KEEP / 2 / len(deviates)):
                self.evidence = max(self.evidence, 1)
            same = was_confirmed == (self.evidence >= 1)
            self._pause = min(1.5 * self._pause + 0.5, _LONGEST_PAUSE_WINDOWS) if same else 0
            self._untested_rows = self._paused = 0
        return bool(self.evidence >= 1)


def _deviates(plan: Plan, reference: Rows, current: Rows) -> Floats:
    assert plan.labelling
    target, foreseen, weights, _ = np.hstack([reference.figures, current.figures])
    code = dict(zip(plan.cohort_rows, np.hstack([reference.codes, current.codes]), strict=True))
    is_current = np.arange(len(target)) >= len(reference)
    for period in (is_current, ~is_current):
        weights[period] /= weights[period].sum()
    # A feature that has left its reference tells the periods apart by itself, and would explain anything.
    axes = [
        axis
        for at, axis in enumerate(plan.labelling.axes)
        if not at or _overlap(axis, code[axis.field], weights, is_current) >= _LEAST_OVERLAP
    ]
    directions, controls = _inputs(plan.labelling, axes, code, foreseen)
    return change_deviates(
        directions, controls, target, 1.0 * is_current, weights / np.quantile(weights, 0.1)
    )


def _overlap(axis: Axis, codes: Ints, weights: Floats, is_current: Mask) -> float:
    first, second = (
        shares(1.0 * np.bincount(codes, weights * side, len(axis.scores)))
        for side in (is_current, ~is_current)
    )
    return float(np.minimum(first, second).sum())


def _inputs(
    labelling: Labelling, axes: list[Axis], code: dict[str, Ints], foreseen: Floats
) -> tuple[Floats, Floats]:
    """The directions in which a change is looked for, and the further inputs that are held equal."""
    directions, controls, scores = [np.ones(len(foreseen))], [np.eye(DECISION_STATES)[code[STATE]].T], {}
    for axis in axes:
        indicators = np.eye(axis.size)[axis.bins[code[axis.field]]].T
        if any(axis.scores):
            scores[axis.field] = score = np.array(axis.scores)[code[axis.field]]
            directions += [score, score**2 - 1]
            controls.append(indicators)
        else:
            is_common = indicators.mean(axis=1) >= 0.02
            directions += [each - each.mean() for each in indicators[is_common]]
            controls.append(indicators[~is_common])
    paired = [scores[field] for at in labelling.paired if (field := labelling.axes[at].field) in scores]
    directions += [first * second for first, second in combinations(paired, 2)]
    if labelling.is_probability:
        controls.append(special.logit(np.clip(foreseen, 1e-5, 1 - 1e-5))[None])
    return np.array(directions).T, np.vstack(controls).T
