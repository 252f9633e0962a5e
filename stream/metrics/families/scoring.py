"""Whether the same features still get the same scores. A new model version may leave the scores' own
distribution as it was, and so may a feature that is logged otherwise than it was served.

Its channels are the surrogate's squared residual, and the residual times each of a few features' effects.
"""

from collections.abc import Iterator

import numpy as np

from detectors.arrays import Floats, ratio
from detectors.evidence import Baseline
from stream.metrics.declaration import Family, Figure, Metric
from stream.metrics.keys import SCORING, Key
from stream.metrics.watch import Change, Watch
from stream.plan.fields.base import Figures, direction_of
from stream.plan.layout import EVENTS
from stream.plan.plan import Plan
from stream.plan.residuals import STEPS, Residuals
from stream.windows.summary import Binned, SummaryPart

_PART = "surrogate_residuals"
_BY_CHANCE_Z = 2
_TOLERATED = 0.5  # of `min_effect`, since inputs that move a little take the residuals with them


def _parts(plan: Plan) -> Iterator[SummaryPart]:
    if not (residuals := plan.residuals):
        return

    def products(binned: Binned) -> Floats:
        events, codes, split = binned
        factors = split.in_order(residuals.factors(codes, plan.outputs(events, codes)))
        return np.array([own @ own[0] for own in split.by_window(factors)])

    # A residual depends on every feature, so an edit that adds or drops one leaves no sum that still holds.
    cells = [(name, *residuals.effects) for name in ("", *residuals.features)]
    yield SummaryPart(_PART, len(cells), products, cells=cells)


def _mean_products(plan: Plan, residuals: Residuals, summaries: Floats) -> Floats:
    return ratio(plan.part(summaries, _PART, len(residuals.variances)), summaries[:, EVENTS, None]) / STEPS**2


def _changes_sd(plan: Plan, residuals: Residuals, summaries: Floats) -> Floats:
    means = _mean_products(plan, residuals, np.vstack([plan.reference, summaries]))
    changes_sd, overfit_sd = (
        (means[1:] - means[0]) / np.sqrt(residuals.variances),
        residuals.overfit_sd(plan.reference[EVENTS]),
    )
    return np.asarray(changes_sd - changes_sd.clip(-overfit_sd, overfit_sd))


def _figures(plan: Plan, summaries: Floats, _: bool) -> Iterator[Figure]:
    if plan.residuals:
        changes_sd = _changes_sd(plan, plan.residuals, summaries)
        yield Figure(SCORING, summaries[:, EVENTS], np.abs(changes_sd).max(axis=1))


def _watches(plan: Plan) -> Iterator[Watch]:
    if not (residuals := plan.residuals):
        return
    same, effect_sd = np.ones(len(residuals.variances)), plan.config.alerts.min_effect

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        """Where features have moved, the surrogate's own errors would be taken for the model's."""
        events, both = summaries[:, EVENTS], np.vstack([plan.reference, summaries])
        levels_sd = residuals.mean_effects_sd(plan.counts(both, name) for name in residuals.features)
        moved_sd = np.abs(levels_sd[:, 1:] - levels_sd[:, :1]).max(axis=0)
        is_alike = moved_sd < effect_sd + _BY_CHANCE_Z * np.sqrt(ratio(1, events))
        return (1 + _mean_products(plan, residuals, summaries)) / 2, np.outer(events * is_alike, same)

    def describe(period: Floats, *_: Floats) -> Change:
        (changes_sd,) = _changes_sd(plan, residuals, period)
        # A feature says more than the squared residual does, so that one must win by a margin.
        at = int(np.argmax(np.abs(changes_sd) / [2, *same[1:]]))
        figures = {"output": residuals.output, "feature": ["", *residuals.features][at]}
        return Change(direction_of(0, changes_sd[at]), figures | {"change_sd": float(changes_sd[at])})

    (mean,), _ = measure(plan.reference[None])
    yield Watch(
        SCORING,
        "prediction",
        Baseline(mean, residuals.variances / 4 / (mean * (1 - mean)), same / plan.reference[EVENTS]),
        effect_sd * same,
        same / len(same),
        measure,
        describe,
        _TOLERATED * effect_sd + residuals.overfit_sd(plan.reference[EVENTS]),
        explained_by=[("", *plan.by_name)] * len(same),
        is_rough=True,
    )


def _sentence(_: Key, figures: Figures) -> str:
    output, has_risen = figures["output"], figures["change_sd"] > 0
    if feature := figures["feature"]:
        return f"{output} depends {'more' if has_risen else 'less'} on {feature} than it did"
    return f"{output} follows the features {'less' if has_risen else 'more'} closely than it did"


FAMILY = Family(
    metrics=[
        Metric(
            SCORING.metric,
            "Scoring drift",
            "Largest change in how the score follows the features, in standard deviations",
            sentence=_sentence,
        )
    ],
    figures=_figures,
    watches=_watches,
    parts=_parts,
)
