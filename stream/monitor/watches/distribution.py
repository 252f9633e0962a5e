"""Watching a field's distribution. Missing values are left out: their rate is a metric of its own."""

from functools import partial

import numpy as np

from detectors.arrays import Floats, Ints, ratio, shares
from detectors.evidence import Baseline
from stream.monitor.catalogue import Key, Kind
from stream.monitor.rates import FEWEST_EVENTS
from stream.monitor.watches.base import (
    PRIOR_COUNT,
    Change,
    Direction,
    Watch,
    direction_of,
    distance,
    small_category_tolerance,
)
from stream.monitor.wording import between, bin_labels, bounds, moved, percent
from stream.windows.binning import OWN_BIN_CATEGORIES, Bins, CategoryBins, NumericBins
from stream.windows.plan import Plan

_LEVEL_SHARE, _SPREAD_SHARE, _BINS_SHARE = 0.62, 0.28, 0.1
_FAR_SHARE, _FAR_EFFECT_SD = 0.01, 1.0
# Below this, nearly all events share one value, and the rare others are better seen as a bin's rate.
_LEAST_DISPERSION = 0.15
_PREFER_ONE_SIDED = 0.8


def distribution_watch(plan: Plan, bins: Bins) -> Watch:
    counts = plan.counts(plan.reference, bins.name)[: bins.value_bins]
    if bins.type == "numeric":
        weights, budget = _numeric_channels(bins, counts)
        describe = partial(_describe_numbers, plan, bins)
    else:
        weights, budget = np.eye(bins.value_bins)[: bins.unseen], np.ones(bins.unseen)
        if len(bins.categories) > OWN_BIN_CATEGORIES:
            # What the reference saw once stands for categories that it lacks, so those join the rare ones.
            weights[-1, -1], counts = 1, np.append(counts[:-1], np.sum(counts[:OWN_BIN_CATEGORIES] == 1))
        describe = partial(_describe_categories, plan, bins)

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        counts = plan.counts(summaries, bins.name)[:, : bins.value_bins]
        events = counts.sum(axis=1, keepdims=True)
        return ratio(counts @ weights.T, events), np.broadcast_to(events, (len(counts), len(weights)))

    feature = plan.config.features.get(bins.name)
    kind: Kind = "data" if feature else "prediction"
    effect_sd = np.full(len(weights), (feature and feature.min_effect) or plan.config.alerts.min_effect)
    baseline = _baseline(weights, counts)
    far = np.arange(len(weights)) >= len(weights) - (2 if bins.type == "numeric" else 0)
    effect_sd[far] = np.maximum(effect_sd[far], _FAR_EFFECT_SD)
    key, budget = Key("psi", bins.name), budget / budget.sum()
    tolerance_sd = small_category_tolerance(baseline.mean) if feature and bins.type == "categorical" else 0
    return Watch(key, kind, baseline, effect_sd, budget, measure, describe, tolerance_sd, can_learn=~far)


def _baseline(weights: Floats, counts: Floats) -> Baseline:
    """Each channel gives every bin a weight in [0, 1]. The prior puts half an event at each end."""
    rows = counts.sum() + 2 * PRIOR_COUNT
    mean = (weights @ counts + PRIOR_COUNT) / rows
    variance = (weights**2 @ counts + PRIOR_COUNT) / rows - mean**2
    return Baseline(mean, variance / (mean * (1 - mean)), np.full(len(weights), 1 / rows))


def _numeric_channels(bins: NumericBins, counts: Floats) -> tuple[Floats, Floats]:
    """Each PSI bin's share, the ranks' level and spread, and the shares far beyond the reference."""
    psi_bin = np.searchsorted(bins.psi_starts, np.arange(bins.value_bins), "right") - 1
    weights = list(np.eye(psi_bin[-1] + 1)[psi_bin].T)
    budget = [_BINS_SHARE / len(weights)] * len(weights)
    ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
    # The fourth power weighs the tails, where a change of spread shows first.
    for scores, share in ((ranks, _LEVEL_SHARE), ((2 * ranks - 1) ** 4, _SPREAD_SHARE)):
        low, high = scores[counts > 0].min(), scores[counts > 0].max()
        if high > low:
            stretched = np.clip((scores - low) / (high - low), 0, 1)
            if _baseline(stretched[None], counts).dispersion[0] >= _LEAST_DISPERSION:
                weights.append(stretched)
                budget.append(share)
    outermost = np.eye(bins.value_bins)[[0, -1]] * (counts == 0)
    return np.array([*weights, *outermost]), np.array([*budget, _FAR_SHARE, _FAR_SHARE])


def _describe_numbers(
    plan: Plan, bins: NumericBins, period: Floats, expected: Floats, observed: Floats
) -> Change:
    """Names the run of bins whose share moved most; at either end, the side that grew."""
    edges, top = bins.round_edges or bins.psi_edges, len(bins.psi_edges)
    first, last = np.triu_indices(top + 1)

    def by_run(by_bin: Floats, starts: Ints) -> Floats:
        below = np.append(0, np.cumsum(by_bin))[starts]
        return np.asarray(below[last + 1] - below[first])

    counts = plan.counts(np.vstack([plan.reference, period]), bins.name)
    starts = np.array([0, *(np.searchsorted(bins.edges, edges) + 1), bins.value_bins])
    before, now = (by_run(each, starts) for each in shares(counts[:, :-2]))
    usual, seen = (by_run(each, np.arange(top + 2)) for each in (expected, observed))
    change = _agreed(distance(usual, seen), distance(before, now))
    size = np.where((first == 0) | (last == top), change, _PREFER_ONE_SIDED * np.abs(change))
    best = int(np.argmax(np.where((first == 0) & (last == top), -np.inf, size)))
    inner: Direction = "narrower" if change[best] > 0 else "wider"
    direction: Direction = "down" if first[best] == 0 else "up" if last[best] == top else inner
    values = between(*bounds(edges, first[best], last[best]))
    return Change(direction, f"{bins.name} {values}: {_shares(counts, before[best], now[best], usual[best])}")


def _describe_categories(
    plan: Plan, bins: CategoryBins, period: Floats, expected: Floats, observed: Floats
) -> Change:
    counts = plan.counts(np.vstack([plan.reference, period]), bins.name)
    before, now = shares(counts[:, :-2])
    usual, seen = np.append(expected, 0), np.append(observed, now[-1])  # new categories have no channel
    change = _agreed(distance(usual, seen), distance(before, now))
    if len(bins.categories) > OWN_BIN_CATEGORIES:  # some are always new, and are watched with the rare ones
        usual[-2:], change[-1] = np.nan, change[-2] * (now[-1] > now[-2] - before[-2]) * 1.01
    best = int(np.argmax(np.abs(change) + 0.05 * change))  # of two that mirror each other, the one that grew
    name = "in a new category" if best == bins.unseen else bin_labels(bins)[best]
    figures = _shares(counts, before[best], now[best], usual[best])
    return Change(direction_of(0, change[best]), f"{bins.name} is {name}: {figures}")


def _agreed(from_expected: Floats, from_reference: Floats) -> Floats:
    """The move that both show. A usual cycle shows against the reference alone."""
    common = np.clip(from_reference, np.minimum(from_expected, 0), np.maximum(from_expected, 0))
    return np.asarray(np.nan_to_num(common + from_expected / 100))


def _shares(counts: Floats, before: float, now: float, expected: float) -> str:
    now = now if counts[-1, :-2].sum() >= FEWEST_EVENTS else np.nan
    unit = " of events with a value" if counts[:, -2:].any() else " of events"
    return moved(before, now, float(np.clip(expected, 0, 1)), percent, unit)
