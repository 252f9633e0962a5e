"""Deciding whether the label has moved for the same inputs, on samples of labelled rows.

It means "not explained by the monitored inputs": a cause that is not among them looks like concept drift.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import scipy

from detectors.arrays import Floats, Ints, Mask, shares
from detectors.budgeted import State
from detectors.concept import change_deviates
from stream.plan.fields.base import Axis
from stream.plan.labelling import Labelling
from stream.plan.layout import DECISION_STATES, Sum
from stream.plan.plan import STATE, Plan
from stream.plan.tumbling import Window
from stream.windows.decision_rows import DecisionRows
from stream.windows.outcomes import SAMPLE_ROWS, targets

TOO_FEW_LABELS = -1.0
_FEWEST_ROWS = 1000
_RECENT_ROWS = 2 * SAMPLE_ROWS
# Chances of a false finding. A suspicion is tested again and again, so each test gets a small one.
_ALPHA_TO_CONFIRM = 0.002
_ALPHA_TO_KEEP = 0.5
_LONGEST_PAUSE_WINDOWS = 32
_LEAST_OVERLAP = 0.2
_PACING = ("untested_rows", "pause", "paused")


@dataclass(frozen=True)
class LabelledRows:
    """Labelled rows, ready for the test."""

    codes: Ints
    targets: Floats
    predicted: Floats
    weights: Floats
    """The events that each stands for."""
    starts_ms: Floats
    """Of its window."""

    @classmethod
    def of(cls, plan: Plan, sample: DecisionRows, summary: Floats, start_ms: int = 0) -> LabelledRows:
        """Weighs the sample so that each side of the target adds up to its total in the summary."""
        assert plan.labelling
        sample = sample.with_copies_counted()
        sample = sample[np.argsort(sample.ids, kind="stable")]
        weights, repeats = sample.weights * sample.counts, np.ones(len(sample), int)
        target, predicted = targets(plan, plan.labelling, sample)
        is_high, high = target > 0.5, plan.label_sum(summary, Sum.HIGH)
        for side, total in ((is_high, high), (~is_high, plan.label_sum(summary, Sum.ROWS) - high)):
            # Rows that are alike are sampled all or none. So they count apart only if no row was left out.
            if sample.counts[side].sum() >= total > 0:
                repeats[side] = np.ceil(sample.counts[side] * min(SAMPLE_ROWS / 2 / float(total), 1))
            weights[side] *= total / max(float(weights[side].sum()), 1)
        rows = cls(sample.codes, target, predicted, weights / repeats, np.full(len(sample), float(start_ms)))
        return rows[np.arange(len(rows)).repeat(repeats)]

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, keep: Mask | Ints) -> LabelledRows:
        return LabelledRows(*(column[..., keep] for column in vars(self).values()))

    def __add__(self, newer: LabelledRows) -> LabelledRows:
        return LabelledRows(*map(np.hstack, zip(vars(self).values(), vars(newer).values(), strict=True)))


class ConceptCheck:
    """Keeps the newest labelled rows, and tests them against the reference's while there is a suspicion."""

    def __init__(self, plan: Plan, state: State | None) -> None:
        self._plan = plan
        nothing = LabelledRows(np.zeros((len(plan.kept_codes), 0), np.uint8), *np.zeros((4, 0)))
        self.reference, self.recent = (
            LabelledRows(*(state[f"{which}_{name}"] for name in vars(nothing))) if state else nothing
            for which in ("reference", "recent")
        )
        self.evidence = float(state["evidence"]) if state else np.nan
        """The largest deviate over the one that confirms; NaN with no suspicion."""
        pacing = (float(state[name]) if state else 0 for name in _PACING)
        self._untested_rows, self._pause, self._paused = pacing

    def state(self) -> State:
        """All that is needed to carry on."""
        pacing = np.array([self._untested_rows, self._pause, self._paused], float)
        return {
            **{f"reference_{name}": column for name, column in vars(self.reference).items()},
            **{f"recent_{name}": column for name, column in vars(self.recent).items()},
            **dict(zip(_PACING, pacing, strict=True)),
            "evidence": np.array(self.evidence, float),
        }

    def add(self, window: Window, summary: Floats, sample: DecisionRows | None) -> None:
        """Drops the oldest whole windows that are not needed to make up the limit."""
        if sample:
            newer = LabelledRows.of(self._plan, sample, summary, window.start_ms)
            rows = self.recent + newer
            is_over = len(rows) > _RECENT_ROWS
            self.recent = rows[rows.starts_ms >= rows.starts_ms[-_RECENT_ROWS]] if is_over else rows
            self._untested_rows += len(newer)

    def confirms(self, suspected_since_ms: int | None) -> bool:
        """Tests anew when half of the rows are new, and less often the longer the answer stays the same."""
        if suspected_since_ms is None:
            self.evidence, self._pause, self._paused = np.nan, 0, 0
            return False
        rows, was_confirmed = self.recent[self.recent.starts_ms >= suspected_since_ms], self.evidence >= 1
        self._paused += 1
        if not self.evidence >= 0 and len(rows) < _FEWEST_ROWS:
            self.evidence = TOO_FEW_LABELS
        elif not self.evidence >= 0 or (self._untested_rows >= len(rows) / 2 and self._paused > self._pause):
            deviates = np.abs(_deviates(self._plan, self.reference, rows))
            self.evidence = deviates.max() / -scipy.special.ndtri(_ALPHA_TO_CONFIRM / 2 / len(deviates))
            if was_confirmed and deviates.max() > -scipy.special.ndtri(_ALPHA_TO_KEEP / 2 / len(deviates)):
                self.evidence = max(self.evidence, 1)
            same = was_confirmed == (self.evidence >= 1)
            self._pause = min(1.5 * self._pause + 0.5, _LONGEST_PAUSE_WINDOWS) if same else 0
            self._untested_rows = self._paused = 0
        return bool(self.evidence >= 1)


def _deviates(plan: Plan, reference: LabelledRows, current: LabelledRows) -> Floats:
    assert plan.labelling
    codes, target, predicted, weights, _ = vars(reference + current).values()
    code = dict(zip(plan.kept_codes, codes, strict=True))
    is_current = np.arange(len(target)) >= len(reference)
    for period in (is_current, ~is_current):
        weights[period] /= weights[period].sum()
    # A feature that has left its reference tells the periods apart by itself, and would explain anything.
    axes = [
        axis
        for axis in plan.labelling.axes
        if axis is plan.labelling.leading
        or _overlap(axis, code[axis.field], weights, is_current) >= _LEAST_OVERLAP
    ]
    directions, controls = _inputs(plan.labelling, axes, code, predicted)
    weights = weights / np.quantile(weights, 0.1)
    return change_deviates(directions, controls, target, 1.0 * is_current, weights)


def _overlap(axis: Axis, codes: Ints, weights: Floats, is_current: Mask) -> float:
    counts = (np.bincount(codes, weights * side, len(axis.scores)) for side in (is_current, ~is_current))
    first, second = (shares(1.0 * by_code) for by_code in counts)
    return float(np.minimum(first, second).sum())


def _inputs(
    labelling: Labelling, axes: list[Axis], code: dict[str, Ints], predicted: Floats
) -> tuple[Floats, Floats]:
    """The directions in which a change is looked for, and the further inputs that are held equal."""
    directions, controls, scores = [np.ones(len(predicted))], [np.eye(DECISION_STATES)[code[STATE]].T], {}
    for axis in axes:
        indicators = np.eye(axis.size)[axis.bins[code[axis.field]]].T
        if any(axis.scores):
            scores[axis.field] = score = np.array(axis.scores)[code[axis.field]]
            directions += [score, score**2 - 1]
            controls.append(indicators)
        else:
            is_common = indicators.mean(axis=1) >= 0.02
            directions += [indicator - indicator.mean() for indicator in indicators[is_common]]
            controls.append(indicators[~is_common])
    paired = [scores[axis.field] for axis in labelling.paired if axis.field in scores]
    directions += [first * second for first, second in combinations(paired, 2)]
    if labelling.is_probability:
        controls.append(scipy.special.logit(np.clip(predicted, 1e-5, 1 - 1e-5))[None])
    return np.array(directions).T, np.vstack(controls).T
