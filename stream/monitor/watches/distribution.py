"""Watching a field's distribution. Missing values are left out: their rate is a metric of its own."""

from functools import partial

import numpy as np

from detectors.arrays import Floats, ratio
from detectors.evidence import Baseline
from stream.monitor.catalogue import Key, Kind
from stream.monitor.watches.base import (
    PRIOR_COUNT,
    Change,
    Direction,
    Watch,
    direction_of,
    distance,
    small_category_tolerance,
)
from stream.monitor.wording import bin_labels, percent, span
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
        weights, shares = _numeric_channels(bins, counts)
        describe = partial(_describe_numbers, bins)
    else:
        weights, shares = np.eye(bins.value_bins)[: bins.unseen], np.ones(bins.unseen)
        if len(bins.categories) > OWN_BIN_CATEGORIES:
            # What the reference saw once stands for categories that it lacks, so those join the rare ones.
            weights[-1, -1], counts = 1, np.append(counts[:-1], np.sum(counts[:OWN_BIN_CATEGORIES] == 1))
        describe = partial(_describe_categories, bins)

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
    key, shares = Key("psi", bins.name), shares / shares.sum()
    tolerance_sd = small_category_tolerance(baseline.mean) if feature and bins.type == "categorical" else 0
    return Watch(key, kind, baseline, effect_sd, shares, measure, describe, tolerance_sd, can_learn=~far)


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
    shares = [_BINS_SHARE / len(weights)] * len(weights)
    ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
    # The fourth power weighs the tails, where a change of spread shows first.
    for scores, share in ((ranks, _LEVEL_SHARE), ((2 * ranks - 1) ** 4, _SPREAD_SHARE)):
        low, high = scores[counts > 0].min(), scores[counts > 0].max()
        if high > low:
            stretched = np.clip((scores - low) / (high - low), 0, 1)
            if _baseline(stretched[None], counts).dispersion[0] >= _LEAST_DISPERSION:
                weights.append(stretched)
                shares.append(share)
    outermost = np.eye(bins.value_bins)[[0, -1]] * (counts == 0)
    return np.array([*weights, *outermost]), np.array([*shares, _FAR_SHARE, _FAR_SHARE])


def _describe_numbers(bins: NumericBins, before: Floats, now: Floats) -> Change:
    """Names the run of bins whose share moved most; at either end, the side that grew."""
    top = len(bins.psi_edges)
    first, last = np.triu_indices(top + 1)
    was, became = (np.cumsum(each[: top + 1]) for each in (before, now))
    was, became = was[last] - was[first] + before[first], became[last] - became[first] + now[first]
    moved = distance(was, became)
    size = np.where((first == 0) | (last == top), moved, _PREFER_ONE_SIDED * np.abs(moved))
    best = int(np.argmax(np.where((first == 0) & (last == top), -np.inf, size)))
    inner: Direction = "narrower" if moved[best] > 0 else "wider"
    direction: Direction = "down" if first[best] == 0 else "up" if last[best] == top else inner
    values = span(bins.psi_edges, first[best], last[best])
    return Change(
        direction, f"{bins.name} {values}: {percent(was[best])} → {percent(became[best])} of events"
    )


def _describe_categories(bins: CategoryBins, before: Floats, now: Floats) -> Change:
    moved = distance(before, now)
    best = int(np.argmax(np.abs(moved) + 0.05 * moved))  # of two that mirror each other, the one that grew
    shares = f"{percent(before[best])} → {percent(now[best])}"
    return Change(
        direction_of(before[best], now[best]), f"{bins.name} is {bin_labels(bins)[best]}: {shares} of events"
    )
