"""Figures of single fields, of numeric features in pairs, and of decisions overall."""

from collections.abc import Iterator

import numpy as np

from detectors.arrays import Floats, ratio, shares
from detectors.distances import chi_squared_p_value, js_distance, ks_p_value, ks_statistic, psi_noise
from detectors.psi import psi_from_counts
from stream.monitor import rates
from stream.monitor.catalogue import Key
from stream.monitor.figures.base import Figure, rate_figure
from stream.windows.binning import Bins, psi_counts
from stream.windows.layout import EVENTS
from stream.windows.plan import Plan


def field_figures(plan: Plan, summaries: Floats) -> Iterator[Figure]:
    for bins in plan.fields:
        yield from _of_field(plan, bins, summaries)
    if plan.ranks:
        moved = _rank_covariances(plan, summaries) - _rank_covariances(plan, plan.reference[None])
        yield Figure(
            Key("joint_drift"), summaries[:, EVENTS], np.abs(rank_correlations(plan, moved)).max(axis=1)
        )
    if plan.favourable:
        hits, events = rates.favourable(plan, summaries)
        yield rate_figure(Key("favourable_rate"), hits[:, 0], events[:, 0])


def psi_of(plan: Plan, bins: Bins, summaries: Floats) -> Floats:
    reference, current = (
        psi_counts(bins, plan.counts(each, bins.name)) for each in (plan.reference, summaries)
    )
    return psi_from_counts(reference, current)


def noise_of(plan: Plan, bins: Bins, summaries: Floats) -> Floats:
    reference = psi_counts(bins, plan.counts(plan.reference, bins.name))
    return psi_noise(reference, summaries[:, EVENTS], bins.singletons if bins.type == "categorical" else 0)


def _of_field(plan: Plan, bins: Bins, summaries: Floats) -> Iterator[Figure]:
    events, counts = summaries[:, EVENTS], plan.counts(summaries, bins.name)
    present = counts[:, :-2].sum(axis=1)
    yield Figure(Key("psi", bins.name), events, psi_of(plan, bins, summaries))
    yield Figure(Key("psi_noise", bins.name), events, noise_of(plan, bins, summaries))
    reference = plan.counts(plan.reference, bins.name)
    distance = js_distance(psi_counts(bins, reference), psi_counts(bins, counts))
    yield Figure(Key("js_distance", bins.name), events, distance)
    if bins.type == "numeric":
        statistic = ks_statistic(reference[:-2], counts[:, :-2])
        yield Figure(Key("ks", bins.name), present, statistic)
        yield Figure(Key("p_value", bins.name), present, ks_p_value(statistic, reference[:-2].sum(), present))
    else:
        yield Figure(Key("p_value", bins.name), present, chi_squared_p_value(reference[:-2], counts[:, :-2]))
    yield Figure(Key("missing_rate", bins.name), events, ratio(events - present, events))
    if bins.type == "numeric":
        yield Figure(Key("invalid_rate", bins.name), events, ratio(counts[:, -1], events))
        mean = ratio(summaries[:, plan.layout.sums[bins.name]], present)
        yield Figure(Key("mean", bins.name), present, np.where(np.isfinite(mean), mean, np.nan))
    else:
        yield Figure(Key("unseen_rate", bins.name), events, ratio(counts[:, bins.unseen], events))


def _rank_covariances(plan: Plan, summaries: Floats) -> Floats:
    """By window and pair. The window's own mean ranks are taken out, so a shift alone moves nothing."""
    events = summaries[:, EVENTS, None]
    sums = np.column_stack([plan.counts(summaries, name) @ ranks for name, ranks in plan.ranks.items()])
    first, second = plan.pairs
    return ratio(
        summaries[:, plan.layout.products] - ratio(sums[:, first] * sums[:, second], events), events - 1
    )


def own_rank_correlations(plan: Plan, summaries: Floats) -> Floats:
    """Of the values' ranks in the reference, by each window's own spread of them."""
    mixes = [(shares(plan.counts(summaries, name)), ranks) for name, ranks in plan.ranks.items()]
    variances = np.column_stack([mix @ ranks**2 - (mix @ ranks) ** 2 for mix, ranks in mixes]).clip(0)
    spread = np.sqrt(variances[:, plan.pairs[0]] * variances[:, plan.pairs[1]])
    unbiased = 1 - 1 / summaries[:, EVENTS, None]
    return np.nan_to_num(ratio(_rank_covariances(plan, summaries) * unbiased, spread)).clip(-1, 1)


def rank_correlations(plan: Plan, covariances: Floats) -> Floats:
    """Spearman's correlations, had each feature kept the reference's spread."""
    counts = {name: plan.counts(plan.reference, name) for name in plan.ranks}
    sd = np.sqrt([counts[name] @ ranks**2 / counts[name].sum() for name, ranks in plan.ranks.items()])
    return np.nan_to_num(ratio(covariances, sd[plan.pairs[0]] * sd[plan.pairs[1]]))
