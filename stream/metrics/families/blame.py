"""Which feature moved the score, and in which category a feature moved."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from detectors.arrays import Floats, ratio, shares
from stream.metrics.declaration import Family, Figure, Metric
from stream.metrics.families.fields import psi_of
from stream.metrics.keys import Key
from stream.plan.fields.base import VALUES
from stream.plan.fit import MAX_PAIRED_FEATURES
from stream.plan.layout import EVENTS
from stream.plan.plan import Plan
from stream.windows.summary import Binned, SummaryPart
from stream.wording import category

_PART = "codes_by_slice"
_EXACT_ROWS = 2**16  # whose codes, each under 256, add up exactly in 32 bits
# A move is confined to a slice if it is this plain there, and the other events show at most a part of it.
_SURE_Z = 5
_LEAST_SD = 0.2
_MOST_ELSEWHERE = 1 / 5


def score_impacts(plan: Plan, summaries: Floats) -> dict[str, Floats]:
    """For each feature, how far its new mix of values has moved the mean output."""
    return {
        name: (shares(plan.counts(summaries, name)) - shares(plan.counts(plan.reference, name))) @ effects
        for name, effects in (plan.surrogate.effects if plan.surrogate else {}).items()
    }


def ranked_fields(plan: Plan, summary: Floats) -> list[str]:
    """Features by their impact on the score, then the outputs. Without a surrogate, all go by their PSI."""
    impacts = score_impacts(plan, summary)
    sizes = {
        own.name: np.array([np.abs(impacts.get(own.name, 0)), psi_of(plan, own, summary)])
        for own in plan.fields
    }
    return sorted(sizes, key=lambda name: np.nan_to_num(sizes[name]).tolist(), reverse=True)


def output_change(plan: Plan, summary: Floats) -> float:
    """How far the mean of the surrogate's output has really moved."""
    assert plan.surrogate
    both, name = np.vstack([plan.reference, summary]), plan.surrogate.output
    counts = plan.counts(both, name)
    if name in plan.layout.sums:
        before, now = ratio(both[:, plan.layout.sums[name]], counts[:, VALUES].sum(axis=1))
    else:
        before, now = shares(counts)[:, plan.favourable or [0]].sum(axis=1)
    return float(now) - float(before)


def confined_to(plan: Plan, summary: Floats, name: str) -> str | None:
    """The one category of another feature, or the group, in which that feature moved, in words."""
    if not plan.slices or name not in (features := _sliced(plan)):
        return None
    both = np.vstack([plan.reference, summary])
    table = plan.part(both, _PART, len(plan.slices) * (len(features) + 1)).reshape(2, len(plan.slices), -1)
    counts = plan.counts(both, name)
    codes, events = np.arange(counts.shape[1]), table[..., -1]
    sums, mix = table[..., features.index(name)], shares(counts).mean(axis=0)
    sd = max(np.sqrt(mix @ (codes - mix @ codes) ** 2), 1e-9)
    inside = np.diff(ratio(sums, events), axis=0)[0] / sd
    outside = np.diff(ratio((counts @ codes)[:, None] - sums, both[:, EVENTS, None] - events), axis=0)[0] / sd
    is_confined = np.abs(inside) > np.maximum(_SURE_Z * np.sqrt(ratio(1, events).sum(axis=0)), _LEAST_SD)
    is_confined &= np.abs(outside) < _MOST_ELSEWHERE * np.abs(inside)
    # The slice must also account for the feature's move as a whole.
    whole = np.diff(shares(counts) @ codes)[0] / sd
    is_confined &= np.abs(inside * events[1] / summary[EVENTS] - whole) < np.abs(whole) / 2
    is_confined &= [by not in (name, f"({name})") for by, _ in plan.slices]
    if not is_confined.any():
        return None
    by, code = plan.slices[np.argmax(np.where(is_confined, np.abs(inside), 0))]
    for attribute in plan.attributes:
        if by == f"({attribute.name})":
            return f"{attribute.name} is {category(attribute.groups[code])}"
    return f"{by} is {plan.by_name[by].psi_labels()[code]}"


def _sliced(plan: Plan) -> list[str]:
    return [name for name in plan.config.features if name not in plan.refitted][:MAX_PAIRED_FEATURES]


def _parts(plan: Plan) -> Iterator[SummaryPart]:
    if plan.slices:
        cells = [(*own, name) for own in plan.slices for name in (*_sliced(plan), "")]
        yield SummaryPart(_PART, len(cells), partial(_sum_codes, plan, _sliced(plan)), cells=cells)


def _sum_codes(plan: Plan, features: list[str], binned: Binned) -> Floats:
    """A code stands for its value: bins are in order, and new and missing values come last."""
    split, codes = binned.split, binned.codes
    kind = np.float32 if np.diff(split.bounds).max() <= _EXACT_ROWS else np.float64
    slices = np.array([codes[name] == code for name, code in plan.slices])
    values = np.array([*(codes[name] for name in features), np.ones(len(split.index), np.uint8)])
    by_window = (split.by_window(split.in_order(own).astype(kind)) for own in (slices, values))
    return np.array([(is_in @ own.T).ravel() for is_in, own in zip(*by_window, strict=True)], float)


def _figures(plan: Plan, summaries: Floats, _: bool) -> Iterator[Figure]:
    for name, impact in score_impacts(plan, summaries).items():
        yield Figure(Key("score_impact", name), summaries[:, EVENTS], impact)


FAMILY = Family(
    metrics=[
        Metric(
            "score_impact",
            "Score impact",
            "How far the feature's move has shifted the mean score or, with no score, the decision",
        )
    ],
    figures=_figures,
    parts=_parts,
)
