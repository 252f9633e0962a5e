"""How features move together, which can change while each alone looks the same."""

from collections.abc import Iterator
from itertools import combinations
from math import comb

import numpy as np

from detectors.arrays import Floats, ratio, shares
from detectors.evidence import Baseline, arcsine
from stream.metrics.declaration import Family, Figure, Metric, movement
from stream.metrics.keys import JOINT, Key
from stream.metrics.watch import Change, Watch, either, moved
from stream.plan.fields.base import PRIOR_COUNT, Figures, direction_of, distance
from stream.plan.layout import EVENTS
from stream.plan.plan import Plan
from stream.windows.summary import Binned, SummaryPart
from stream.wording import percent

_LISTED_PAIRS = 3
# A product of centred ranks lies within a quarter of 0. This puts it in [0, 1], as a channel must be.
_CENTRE = 0.5
_STRETCH = 2
_PRODUCTS = "rank_products"
_RARE = "rare_combinations"
# Of the way from the reference to independence. They were settled on the scoreboard's tuned streams.
_TOLERATED_REACH = 0.25
_SOUGHT_REACH = 0.5
_NEXT_TO_NEVER = 0.002  # commoner combinations come with some hours and seasons, so they are no fault


def _parts(plan: Plan) -> Iterator[SummaryPart]:
    def products(binned: Binned) -> Floats:
        split = binned.split
        ranks = np.empty((len(plan.ranks), len(split.index)))
        for row, (name, by_code) in zip(ranks, plan.ranks.items(), strict=True):
            by_code.take(split.in_order(binned.codes[name]), out=row, mode="clip")
        return np.array([(part @ part.T)[plan.pairs] for part in split.by_window(ranks)])

    def rare(binned: Binned) -> Floats:
        index, windows = binned.split.index, len(binned.split.windows)
        found = (index[pair.is_rare(binned.codes)] for pair in plan.rare_pairs)
        return 1.0 * np.column_stack([np.bincount(own, minlength=windows) for own in found])

    if plan.rare_pairs:
        yield SummaryPart(_RARE, len(plan.rare_pairs), rare, cells=[pair.fields for pair in plan.rare_pairs])
    if plan.ranks:
        yield SummaryPart(
            _PRODUCTS, comb(len(plan.ranks), 2), of_events=products, cells=list(combinations(plan.ranks, 2))
        )


def _figures(plan: Plan, summaries: Floats, _: bool) -> Iterator[Figure]:
    """A correlation's change is as if each feature had kept the reference's spread."""
    changes = _rare_shares(plan, summaries) - _rare_shares(plan, plan.reference[None])
    if plan.ranks:
        change = _rank_covariances(plan, summaries) - _rank_covariances(plan, plan.reference[None])
        counts = {name: plan.counts(plan.reference, name) for name in plan.ranks}
        sd = np.sqrt([counts[name] @ ranks**2 / counts[name].sum() for name, ranks in plan.ranks.items()])
        changes = np.hstack([changes, ratio(change, sd[plan.pairs[0]] * sd[plan.pairs[1]])])
    if changes.shape[1]:
        yield Figure(JOINT, summaries[:, EVENTS], np.abs(np.nan_to_num(changes)).max(axis=1))


def _rare_shares(plan: Plan, summaries: Floats) -> Floats:
    return ratio(plan.part(summaries, _RARE, len(plan.rare_pairs)), summaries[:, EVENTS, None])


def _rank_covariances(plan: Plan, summaries: Floats) -> Floats:
    """By window and pair. The window's own mean ranks are taken out, so a shift alone moves nothing."""
    events = summaries[:, EVENTS, None]
    sums = np.column_stack([plan.counts(summaries, name) @ ranks for name, ranks in plan.ranks.items()])
    first, second = plan.pairs
    of_means = ratio(sums[:, first] * sums[:, second], events)
    return ratio(plan.part(summaries, _PRODUCTS) - of_means, events - 1)


def _rank_correlations(plan: Plan, summaries: Floats) -> Floats:
    """Of the values' ranks in the reference, by each window's own spread of them."""
    mixes = [(shares(plan.counts(summaries, name)), ranks) for name, ranks in plan.ranks.items()]
    variances = np.column_stack([mix @ ranks**2 - (mix @ ranks) ** 2 for mix, ranks in mixes]).clip(0)
    spread = np.sqrt(variances[:, plan.pairs[0]] * variances[:, plan.pairs[1]])
    unbiased = 1 - 1 / summaries[:, EVENTS, None]
    return np.nan_to_num(ratio(_rank_covariances(plan, summaries) * unbiased, spread)).clip(-1, 1)


def _correlation_watch(plan: Plan) -> Watch:
    rows, names = plan.reference[EVENTS], list(combinations(plan.ranks, 2))
    mean = _CENTRE + _STRETCH * plan.part(plan.reference, _PRODUCTS) / rows
    dispersion = _STRETCH**2 * np.array(plan.product_variances) / (mean * (1 - mean))

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        # Not the window's own covariance: that lacks what features share through the day's cycle.
        events = summaries[:, EVENTS, None]
        means = _CENTRE + _STRETCH * ratio(plan.part(summaries, _PRODUCTS), events)
        return means, np.broadcast_to(events, means.shape)

    def describe(period: Floats, *_: Floats) -> Change:
        was, became = _rank_correlations(plan, np.vstack([plan.reference, period]))
        sizes = np.abs(became - was)
        listed = [at for at in np.argsort(-sizes)[:_LISTED_PAIRS] if sizes[at] >= sizes.max() / 2]
        pairs = [
            {"fields": list(names[at]), "before": float(was[at]), "now": float(became[at])} for at in listed
        ]
        return Change(direction_of(was[listed[0]], became[listed[0]]), {"pairs": pairs})

    same = np.ones(len(mean))
    return Watch(
        JOINT,
        "data",
        Baseline(mean, dispersion, same / rows),
        plan.config.alerts.min_effect * same,
        same / len(same),
        measure,
        describe,
        explained_by=names,
    )


def _combination_watch(plan: Plan) -> Watch:
    rows, names = plan.reference[EVENTS] + 2 * PRIOR_COUNT, [pair.fields for pair in plan.rare_pairs]
    usual, same = (plan.part(plan.reference, _RARE, len(names)) + PRIOR_COUNT) / rows, np.ones(len(names))
    reach_sd = np.abs(arcsine([pair.by_chance for pair in plan.rare_pairs]) - arcsine(usual))

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        return _rare_shares(plan, summaries), summaries[:, EVENTS, None] * same

    def describe(period: Floats, expected: Floats, observed: Floats) -> Change:
        at = int(np.argmax(np.abs(distance(expected, observed))))
        before, now = _rare_shares(plan, np.vstack([plan.reference, period]))[:, at]
        return Change(
            direction_of(before, now), moved(before, now, expected[at]) | {"fields": list(names[at])}
        )

    effect_sd = np.maximum(plan.config.alerts.min_effect, _SOUGHT_REACH * reach_sd)
    shape = effect_sd, same / len(same), measure, describe, _TOLERATED_REACH * reach_sd
    return Watch(
        JOINT,
        "data",
        Baseline(usual, same, same / rows),
        *shape,
        explained_by=names,
        is_fault=usual < _NEXT_TO_NEVER,
    )


def _watches(plan: Plan) -> Iterator[Watch]:
    parts = [_correlation_watch(plan)] if plan.ranks else []
    parts += [_combination_watch(plan)] if plan.rare_pairs else []
    if parts:
        yield either(*parts) if len(parts) > 1 else parts[0]


def _sentence(_: Key, figures: Figures) -> str:
    if "fields" in figures:
        names = " and ".join(figures["fields"])
        return f"{names} in unusual combinations: {movement(figures, percent, ' of events')}"
    pairs = (
        f"{' and '.join(pair['fields'])}: {pair['before']:+.2f} → {pair['now']:+.2f}"
        for pair in figures["pairs"]
    )
    return f"rank correlation of {'; '.join(pairs)}"


FAMILY = Family(
    metrics=[
        Metric(
            "joint_drift",
            "Joint drift",
            "Largest change in two features' rank correlation, or in the share of their unusual combinations",
            sentence=_sentence,
        ),
    ],
    figures=_figures,
    watches=_watches,
    parts=_parts,
)
