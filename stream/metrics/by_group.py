"""Figures by group. A gap is signed: the group's rate minus the baseline's."""

from collections.abc import Iterator

import numpy as np

from detectors.arrays import Floats, Mask, ratio
from detectors.intervals import newcombe, rate_ratio
from stream.metrics import rates
from stream.metrics.declaration import Figure, rate_figure
from stream.metrics.keys import Key
from stream.metrics.privacy import hits_to_show
from stream.plan.groups import Attribute
from stream.plan.plan import Plan


def group_figures(
    plan: Plan, attribute: Attribute, summaries: Floats, is_public: bool = False
) -> Iterator[Figure]:
    """Each group's share and favourable rate, and how that compares with the baseline's."""
    sizes = plan.decided(summaries, attribute.name).sum(axis=-1)
    hits, events = rates.favourable(plan, summaries, attribute.name)
    baseline, windows = rates.baseline_of(plan, attribute), np.arange(len(summaries))
    rival = rates.best_treated(attribute, hits, events) if attribute.baseline is None else baseline
    hits = hits_to_show(plan, attribute, hits, events, is_public)
    best = hits[windows, rival], events[windows, rival]
    tolerated = 1 - plan.config.alerts.min_impact_ratio
    for at, group in enumerate(attribute.groups):
        exists, own = sizes[:, at] > 0, (hits[:, at], events[:, at])
        yield rate_figure(Key("share", attribute.name, group), sizes[:, at], sizes.sum(axis=1), exists)
        yield rate_figure(Key("favourable_rate", attribute.name, group), *own, exists)
        if at == baseline:
            yield Figure(Key("baseline", attribute.name, group), own[1], np.ones(len(windows)), None, exists)
        else:
            yield _gap(Key("parity_gap", attribute.name, group), hits, events, at, baseline, exists)
        if at != attribute.baseline:
            value, (low, high) = ratio(ratio(*own), ratio(*best)), rate_ratio(*own, *best)
            is_best = rival == at  # its ratio is 1 exactly
            interval = np.where(is_best, value, low), np.where(is_best, value, high)
            yield Figure(Key("impact_ratio", attribute.name, group), own[1], value, interval, exists)
            # Too small: the interval could hold both parity and the limit, and has not settled on a side.
            settled = (low >= 1 - tolerated) | (high < 1 - tolerated) | (high - low < tolerated)
            yield Figure(Key("too_small", attribute.name, group), own[1], 1.0 * ~settled, None, exists)


def group_label_figures(
    plan: Plan, attribute: Attribute, summaries: Floats, is_public: bool = False
) -> Iterator[Figure]:
    """Each group's label rate, and its gaps in the rates that need labels."""
    sizes, baseline = plan.decided(summaries, attribute.name).sum(axis=-1), rates.baseline_of(plan, attribute)
    for metric, rate in rates.gaps_of(plan).items():
        if rate is rates.favourable:
            continue
        hits, events = rate(plan, summaries, attribute.name)
        hits = hits_to_show(plan, attribute, hits, events, is_public)
        for at, group in enumerate(attribute.groups):
            exists = sizes[:, at] > 0
            if rate is rates.label_rate:
                key = Key("label_rate", attribute.name, group)
                yield rate_figure(key, hits[:, at], events[:, at], exists)
            if at != baseline:
                yield _gap(Key(metric, attribute.name, group), hits, events, at, baseline, exists)


def _gap(key: Key, hits: Floats, events: Floats, group: int, baseline: int, exists: Mask) -> Figure:
    own, other = ((hits[:, at], events[:, at]) for at in (group, baseline))
    return Figure(key, own[1], ratio(*own) - ratio(*other), newcombe(*own, *other), exists)
