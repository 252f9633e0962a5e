"""What a validation of the model asks for: its limits, and its score by decile and by grade."""

import numpy as np

from detectors.arrays import Floats, Ints, Mask, ratio, shares
from detectors.intervals import wilson
from stream.alerts.policy import measurable
from stream.config.parts import Limit
from stream.metrics.catalogue import METRICS, decision_figures, label_figures
from stream.metrics.declaration import Figure
from stream.metrics.families.calibration import banded_score, bands, decile_starts
from stream.metrics.privacy import with_cover
from stream.metrics.rates import FEWEST_EVENTS
from stream.outputs.page.periods import Json, Periods, plain, significant
from stream.plan.fields.numeric import NumericField
from stream.wording import one_line


def limits(periods: Periods) -> list[Json]:
    """For each limit and period, the figure that is nearest to breaching it, or furthest past it."""
    plan, summaries = periods.plan, periods.summaries
    if not plan.config.limits:
        return []
    figures = [*decision_figures(plan, summaries, True), *label_figures(plan, summaries, True)]
    return [
        _limit(periods, limit, own)
        for metric, limit in plan.config.limits.items()
        if (own := [figure for figure in figures if figure.key.metric == metric])
    ]


def _limit(periods: Periods, limit: Limit, figures: list[Figure]) -> Json:
    values = np.column_stack([measurable(figure) for figure in figures])
    low, high = -np.inf if limit.min is None else limit.min, np.inf if limit.max is None else limit.max
    under, over = low - values, values - high
    beyond = np.maximum(under, over)
    beyond[np.isnan(beyond)] = -np.inf
    worst, metric = beyond.argmax(axis=1), METRICS[figures[0].key.metric]
    nearest = values[np.arange(len(values)), worst]
    states = np.select([np.isnan(nearest), beyond.max(axis=1) > 0], ["not measurable", "breached"], "passed")
    return {
        "metric": metric.name,
        "title": metric.title,
        "unit": metric.unit,
        **limit.model_dump(),
        "states": states.tolist(),
        "value": significant(nearest),
        "where": [one_line(" ".join(filter(None, figures[at].key[1:3]))) for at in worst],
        "alerts": sorted({at for own in figures for at in periods.alerts(own.key._replace(is_limit=True))}),
    }


def score_bands(periods: Periods) -> list[Json]:
    """The user's grades, if there are any, and the deciles."""
    plan = periods.plan
    if not (score := banded_score(plan)) or not plan.config.fields.score:
        return []
    grades = {"grade": score.psi_starts[:-1]} if plan.config.fields.score.edges else {}
    return [_bands(periods, score, *own) for own in (grades | {"decile": decile_starts(plan, score)}).items()]


def _bands(periods: Periods, score: NumericField, kind: str, starts: Ints) -> Json:
    """From the most likely to be positive to the least."""
    plan, order = periods.plan, slice(None, None, 1 if periods.plan.config.score_is_inverted else -1)
    events, labelled, positives, predicted = (
        own[:, order] for own in bands(plan, score, periods.summaries, starts)
    )
    rate = ratio(positives, labelled)

    is_withheld = with_cover(labelled, labelled < FEWEST_EVENTS)
    # A running total would give a withheld band away, by its step.
    follows_withheld = np.cumsum(is_withheld & (labelled > 0), axis=1) > 0

    def shown(values: Floats, hidden: Mask = is_withheld) -> list[object]:
        return plain(np.where(hidden, np.nan, values), 4)

    codes = np.split(np.arange(score.value_bins), starts[1:])
    deciles = [score.label_of(own.tolist(), own > 0) for own in codes]
    names = score.psi_labels()[:-1] if kind == "grade" else deciles
    return {
        "kind": kind,
        "names": names[order],
        "labelled": np.rint(labelled).astype(int).tolist(),
        "share": shown(shares(events), events.sum(axis=1, keepdims=True) < FEWEST_EVENTS),
        "predicted": shown(ratio(predicted, labelled)),
        "rate": shown(rate),
        **dict(zip(("low", "high"), map(shown, wilson(positives, labelled)), strict=True)),
        "lift": shown(ratio(rate, ratio(positives.sum(axis=1), labelled.sum(axis=1))[:, None])),
        "captured": shown(np.cumsum(shares(positives), axis=1), is_withheld | follows_withheld),
    }
