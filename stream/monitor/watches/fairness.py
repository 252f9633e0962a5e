"""Watching whether a gap between a group and its baseline has changed."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from detectors.arrays import Floats, ratio
from detectors.evidence import Baseline
from stream.monitor import rates
from stream.monitor.catalogue import METRICS, Key
from stream.monitor.watches.base import (
    PRIOR_COUNT,
    RATE_EFFECT_SD,
    RISE,
    Change,
    Watch,
    direction_of,
    quotable,
    rate_effect_sd,
    rate_watch,
    small_category_tolerance,
)
from stream.monitor.wording import moved, points, versus
from stream.windows.groups import Attribute
from stream.windows.plan import Plan

_PRIOR_ROWS = 20
_SKEW = 1.3  # a rate that has moved has lost its skew too, which the likelihood ratio still counts on


def gap_watches(plan: Plan, attribute: Attribute, metric: str) -> Iterator[Watch]:
    sizes, baseline = (
        plan.decided(plan.reference[None], attribute.name)[0].sum(axis=-1),
        rates.baseline_of(plan, attribute),
    )
    for group in np.flatnonzero(sizes):
        if group != baseline:
            yield _gap_watch(
                plan, attribute, metric, int(group), baseline, bool(sizes[group] <= sizes[baseline])
            )


def _gap_watch(
    plan: Plan, attribute: Attribute, metric: str, group: int, baseline: int, is_smaller: bool
) -> Watch:
    """The smaller group's rate, less whatever the larger one's has moved, is watched as a rate of its own."""
    rate = rates.gaps_of(plan)[metric]
    small, large = (group, baseline) if is_smaller else (baseline, group)
    hits, events = (each[0] for each in rate(plan, plan.reference[None], attribute.name))
    rows = events + 2 * PRIOR_COUNT
    # A handful of rows can put a rate near 0, where it would seem far steadier than it is.
    everyone = (hits.sum() + PRIOR_COUNT) / (events.sum() + 2 * PRIOR_COUNT)
    usual = (hits + _PRIOR_ROWS * everyone) / (events + _PRIOR_ROWS)
    seen = (hits + PRIOR_COUNT) / rows
    offset = usual[small] - (seen[small] - seen[large])
    relative_variance = usual[large] * (1 - usual[large]) / (usual[small] * (1 - usual[small]))

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        hits, events = (each[:, [small, large]] for each in rate(plan, summaries, attribute.name))
        own, other = ratio(hits, events).T
        # When both groups move towards a half, their rates grow noisier than the reference's were.
        overall, foreseen = (
            ratio(each, events.sum(axis=1)) for each in (hits.sum(axis=1), events @ usual[[small, large]])
        )
        noisier = np.maximum(1, overall * (1 - overall) / (foreseen * (1 - foreseen)))
        effective = 1 / (ratio(1, events[:, 0]) + ratio(relative_variance, events[:, 1])) / noisier**_SKEW
        return (own - other + offset)[:, None], np.nan_to_num(effective)[:, None]

    def describe(period: Floats, expected: Floats, observed: Floats) -> Change:
        usual, seen = ((each[0] - offset) * (1 if is_smaller else -1) for each in (expected, observed))
        by_group = quotable(*rate(plan, np.vstack([plan.reference, period]), attribute.name))
        before, now = by_group[:, group] - by_group[:, baseline]
        subject = f"{METRICS[metric].title.lower()}, {versus(attribute, group, baseline)}"
        return Change(direction_of(usual, seen), f"{subject}: {moved(before, now, usual, points, ' points')}")

    reference = Baseline(usual[[small]], np.ones(1), 1 / rows[[small]] + relative_variance / rows[large])
    key = Key(metric, attribute.name, attribute.groups[group])
    return Watch(key, "fairness", reference, rate_effect_sd(reference.mean), np.ones(1), measure, describe)


def unknown_watches(plan: Plan, attribute: Attribute) -> Iterator[Watch]:
    """An attribute that stops coming, or comes spelt anew, would otherwise hide its groups in silence."""
    for at in (-2, -1) if not attribute.cuts else (-1,):

        def count(summaries: Floats, at: int = at) -> tuple[Floats, Floats]:
            sizes = plan.decided(summaries, attribute.name).sum(axis=-1)
            return sizes[:, at], sizes.sum(axis=1)

        group = attribute.groups[at]
        plain = rate_watch(
            Key("share", attribute.name, group),
            "quality",
            f"{attribute.name} is {group}",
            count,
            plan.reference,
        )
        tolerance_sd = small_category_tolerance(plain.reference.mean)
        yield replace(
            plain, effect_sd=np.array([RATE_EFFECT_SD]), tolerance_sd=tolerance_sd, sides=RISE, is_abrupt=True
        )
