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
_MOST_BY_CHANCE_SD = 0.4  # or a small window that holds one value of a feature, such as the hour, would pass
_LEAST_EFFECT_SQUARE = 0.2  # an effect's variance is a quarter, less what is clipped
_SQUEEZE = 4  # keeps a mean product well inside [0, 1], even where every residual is clipped
_TOLERATED = 0.5  # of `min_effect`, since inputs that move a little take the residuals with them


def _parts(plan: Plan) -> Iterator[SummaryPart]:
    if not (residuals := plan.residuals):
        return

    def products(binned: Binned) -> Floats:
        events, codes, split = binned
        outputs = plan.outputs(events, codes)
        factors = split.in_order(residuals.factors(codes, outputs))
        sums = [own @ own[0] for own in split.by_window(factors)]
        return np.column_stack([sums, np.bincount(split.index, ~np.isnan(outputs))])

    # A residual depends on every feature, so an edit that adds or drops one leaves no sum that still holds.
    cells = [(name, *residuals.effects) for name in ("(squares)", *residuals.features, "(events)")]
    yield SummaryPart(_PART, len(cells), products, cells=cells)


def _mean_products(plan: Plan, residuals: Residuals, summaries: Floats) -> tuple[Floats, Floats]:
    """And the events that had an output."""
    sums = plan.part(summaries, _PART, len(residuals.variances) + 1)
    return ratio(sums[:, :-1], sums[:, -1:]) / STEPS**2, sums[:, -1]


def _changes_sd(plan: Plan, residuals: Residuals, summaries: Floats) -> Floats:
    means, events = _mean_products(plan, residuals, np.vstack([plan.reference, summaries]))
    changes_sd = (means[1:] - means[0]) / np.sqrt(residuals.variances)
    overfit_sd = residuals.overfit_sd(events[0])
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
        means, events = _mean_products(plan, residuals, summaries)
        both = np.vstack([plan.reference, summaries])
        levels_sd = residuals.effects_sd(plan.counts(both, name) for name in residuals.features)
        moved_sd = np.abs(levels_sd[:, 1:] - levels_sd[:, :1]).max(axis=0)
        by_chance_sd = np.minimum(_BY_CHANCE_Z * np.sqrt(ratio(1, events)), _MOST_BY_CHANCE_SD)
        is_alike = moved_sd < effect_sd + by_chance_sd
        return 0.5 + means / _SQUEEZE, np.outer(events * is_alike, same)

    def describe(period: Floats, *_: Floats) -> Change:
        (changes_sd,) = _changes_sd(plan, residuals, period)
        # A feature says more than the squared residual does, so that one must win by a margin.
        at = int(np.argmax(np.abs(changes_sd) / [2, *same[1:]]))
        figures = {"output": residuals.output, "feature": ["", *residuals.features][at]}
        return Change(direction_of(0, changes_sd[at]), figures | {"change_sd": float(changes_sd[at])})

    (usual,), (rows,) = _mean_products(plan, residuals, plan.reference[None])
    # After an accepted shift of the score, residuals are larger than in the surrogate's own rows.
    variances = np.maximum(residuals.variances, _LEAST_EFFECT_SQUARE * usual[0])
    mean, rows = 0.5 + usual / _SQUEEZE, np.maximum(rows, 1)
    yield Watch(
        SCORING,
        "prediction",
        Baseline(mean, variances / _SQUEEZE**2 / (mean * (1 - mean)), same / rows),
        effect_sd * same,
        same / len(same),
        measure,
        describe,
        _TOLERATED * effect_sd + residuals.overfit_sd(rows),
        explained_by=[("", *plan.by_name)] * len(same),
        outlasts_causes=True,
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
