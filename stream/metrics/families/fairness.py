"""Gaps between groups, and whether they have changed. Their figures are in `by_group`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from detectors.arrays import Floats, ratio
from detectors.evidence import Baseline
from stream.metrics import rates
from stream.metrics.by_group import group_figures, group_label_figures
from stream.metrics.declaration import Family, Figure, Metric, movement, says
from stream.metrics.keys import Key
from stream.metrics.watch import (
    Change,
    Watch,
    fault_watch,
    moved,
    quotable,
    rate_effect_sd,
    tolerating_small_categories,
)
from stream.plan.fields.base import PRIOR_COUNT, Figures, direction_of
from stream.plan.groups import Attribute
from stream.plan.plan import Plan
from stream.wording import category, percent, points

_PRIOR_ROWS = 20  # pulls a small group's rate towards everyone's; tuned on the scoreboard's small groups
_SKEW = 1.3  # a rate that has moved has lost its skew too, which the likelihood ratio still counts on


def _figures(plan: Plan, summaries: Floats, is_public: bool) -> Iterator[Figure]:
    for attribute in plan.attributes:
        yield from group_figures(plan, attribute, summaries, is_public)


def _label_figures(plan: Plan, summaries: Floats, is_public: bool) -> Iterator[Figure]:
    for attribute in plan.attributes:
        yield from group_label_figures(plan, attribute, summaries, is_public)


def _watches(plan: Plan) -> Iterator[Watch]:
    for attribute in plan.attributes:
        yield from _gap_watches(plan, attribute, "parity_gap")
        if not attribute.parts and attribute.name not in plan.by_name:  # a field has its own quality watches
            *_, other, unknown = range(len(attribute.groups))
            for group in [unknown] if attribute.cuts else [other, unknown]:
                yield _share_watch(plan, attribute, group)


def _label_watches(plan: Plan) -> Iterator[Watch]:
    for attribute in plan.attributes:
        for metric, rate in rates.gaps_of(plan).items():
            if rate is not rates.favourable:
                yield from _gap_watches(plan, attribute, metric)


def _gap_watches(plan: Plan, attribute: Attribute, metric: str) -> Iterator[Watch]:
    sizes = plan.decided(plan.reference[None], attribute.name)[0].sum(axis=-1)
    baseline = rates.baseline_of(plan, attribute)
    for group in np.flatnonzero(sizes):
        if group != baseline:
            is_smaller = bool(sizes[group] <= sizes[baseline])
            yield _gap_watch(plan, attribute, metric, int(group), baseline, is_smaller)


def _gap_watch(
    plan: Plan, attribute: Attribute, metric: str, group: int, baseline: int, is_smaller: bool
) -> Watch:
    """The smaller group's rate, less whatever the larger one's has moved, is watched as a rate of its own."""
    rate = rates.gaps_of(plan)[metric]
    small, large = (group, baseline) if is_smaller else (baseline, group)
    hits, events = (counts[0] for counts in rate(plan, plan.reference[None], attribute.name))
    rows = events + 2 * PRIOR_COUNT
    # A handful of rows can put a rate near 0, where it would seem far steadier than it is.
    everyone = (hits.sum() + PRIOR_COUNT) / (events.sum() + 2 * PRIOR_COUNT)
    usual = (hits + _PRIOR_ROWS * everyone) / (events + _PRIOR_ROWS)
    seen = (hits + PRIOR_COUNT) / rows
    offset = usual[small] - (seen[small] - seen[large])
    relative_variance = usual[large] * (1 - usual[large]) / (usual[small] * (1 - usual[small]))

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        hits, events = (counts[:, [small, large]] for counts in rate(plan, summaries, attribute.name))
        own, other = ratio(hits, events).T
        # When both groups move towards a half, their rates grow noisier than the reference's were.
        overall = ratio(hits.sum(axis=1), events.sum(axis=1))
        predicted = ratio(events @ usual[[small, large]], events.sum(axis=1))
        noisier = np.maximum(1, overall * (1 - overall) / (predicted * (1 - predicted)))
        effective = 1 / (ratio(1, events[:, 0]) + ratio(relative_variance, events[:, 1])) / noisier**_SKEW
        return (own - other + offset)[:, None], np.nan_to_num(effective)[:, None]

    def describe(period: Floats, expected: Floats, observed: Floats) -> Change:
        usual, seen = ((means[0] - offset) * (1 if is_smaller else -1) for means in (expected, observed))
        by_group = quotable(*rate(plan, np.vstack([plan.reference, period]), attribute.name))
        before, now = by_group[:, group] - by_group[:, baseline]
        figures = moved(before, now, usual) | {"against": attribute.groups[baseline]}
        return Change(direction_of(usual, seen), figures)

    reference = Baseline(usual[[small]], np.ones(1), 1 / rows[[small]] + relative_variance / rows[large])
    key = Key(metric, attribute.name, attribute.groups[group])
    return Watch(key, "fairness", reference, rate_effect_sd(reference.mean), np.ones(1), measure, describe)


def _share_watch(plan: Plan, attribute: Attribute, group: int) -> Watch:
    """An attribute that stops coming, or comes spelt anew, would otherwise hide its groups in silence."""
    count = partial(rates.group_share, plan, attribute.name, group)
    key = Key("share", attribute.name, attribute.groups[group])
    return replace(tolerating_small_categories(fault_watch(key, count, plan.reference)), breaks_above=np.inf)


def _against(key: Key, figures: Figures) -> str:
    return f"{key.field} {category(key.group)} against {category(figures['against'])}"


def _gap_metric(name: str, title: str, meaning: str) -> Metric:
    def sentence(key: Key, figures: Figures) -> str:
        return f"{title.lower()}, {_against(key, figures)}: {movement(figures, points, ' points')}"

    return Metric(name, title, meaning, "share", has_interval=True, sentence=sentence)


def _limit_sentence(key: Key, figures: Figures) -> str:
    own, other = figures["rate"], figures["rate_against"]
    is_quoted = own is not None and other
    shown = f"{own / other:.2f} ({percent(own)} against {percent(other)}), " if is_quoted else ""
    return f"impact ratio, {_against(key, figures)}: {shown}under the limit of {figures['limit']:g}"


FAMILY = Family(
    metrics=[
        Metric(
            "share",
            "Share",
            "The group's share of events",
            "share",
            has_interval=True,
            sentence=says("{field} is {group}"),
            is_of_counts=True,
        ),
        Metric("baseline", "Baseline", "1 for the group that gaps are measured against", is_of_counts=True),
        _gap_metric("parity_gap", "Parity gap", "The group's favourable rate minus the baseline's"),
        Metric(
            "impact_ratio",
            "Impact ratio",
            "The group's favourable rate over the baseline's or the best",
            has_interval=True,
            sentence=_limit_sentence,
        ),
        Metric(
            "too_small",
            "Too small to judge",
            "1 if the group's events cannot tell parity from the limit",
            is_of_counts=True,
        ),
        _gap_metric("label_rate_gap", "Label rate gap", "The group's label rate minus the baseline's"),
        _gap_metric("tpr_gap", "True positive rate gap", "The group's recall minus the baseline's"),
        _gap_metric(
            "fpr_gap", "False positive rate gap", "The group's false positive rate minus the baseline's"
        ),
    ],
    figures=_figures,
    label_figures=_label_figures,
    watches=_watches,
    label_watches=_label_watches,
)
