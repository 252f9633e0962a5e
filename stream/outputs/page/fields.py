"""Each field's PSI over time, and its distribution against the reference's."""

import numpy as np

from detectors.arrays import Floats, shares
from detectors.psi import psi_terms
from stream.metrics.families.blame import ranked_fields
from stream.metrics.families.fields import noise_of, psi_of
from stream.metrics.keys import Key
from stream.metrics.rates import FEWEST_EVENTS
from stream.outputs.page.columns import FEWEST_COLUMNS
from stream.outputs.page.periods import NEWEST, REFERENCE, Json, Periods, plain
from stream.plan.fields.base import Field
from stream.wording import category, counted

_MOST_CATEGORIES = 12
_MOST_EDGES = 40


def fields(periods: Periods, cells: int) -> list[Json]:
    """In the config's order. Where not all fit, those with alerts stay, and then those that matter most."""
    plan = periods.plan
    psi = {field.name: psi_of(plan, field, periods.summaries) for field in plan.fields}

    def concern(name: str) -> tuple[bool, bool]:
        alerting = periods.alerting[Key("psi", name)]
        return bool(alerting[-1]), bool(alerting.any())

    ranked = sorted(ranked_fields(plan, periods.summaries[NEWEST]), key=concern, reverse=True)[
        : max(cells // FEWEST_COLUMNS, 1)
    ]
    ranks = {name: rank for rank, name in enumerate(ranked)}
    return [
        {"rank": ranks[field.name], **_field(periods, field, psi[field.name])}
        for field in plan.fields
        if field.name in ranks
    ]


def _field(periods: Periods, field: Field, psi: Floats) -> Json:
    plan, few = periods.plan, periods.events < FEWEST_EVENTS
    counts = field.psi_counts(plan.counts(periods.summaries, field.name))
    terms = psi_terms(counts[REFERENCE], counts)
    labels, merging = _shown_bins(field, counts, terms)
    floor_sd = periods.pooled.verdicts[-1].on(Key("psi", field.name)).floors_sd
    return {
        "name": field.name,
        "label": category(field.name),
        "psi": plain(np.where(few, np.nan, psi), 4),
        "noise": plain(np.where(few, np.nan, noise_of(plan, field, periods.summaries)), 4),
        "floor": plain(floor_sd, 2)[0],
        "bins": labels,
        "shares": _ten_thousandths(shares(counts) @ merging * ~few[:, None]),
        "terms": _ten_thousandths(terms @ merging * ~few[:, None]),
        **periods.watch(Key("psi", field.name)),
    }


def _shown_bins(field: Field, counts: Floats, terms: Floats) -> tuple[list[str], Floats]:
    """The labels, and a matrix that adds PSI's bins up into them. Bins that were always empty are dropped."""
    labels, own = field.psi_labels(), counts.sum(axis=0) > 0
    if field.unseen is not None:
        named = slice(field.unseen)
        # A category that the reference saw once may be somebody's name.
        own[named] &= counts[REFERENCE, named] >= FEWEST_EVENTS
        weight = np.nan_to_num(terms[:, named].max(axis=0) + shares(counts[REFERENCE])[named]) * own[named]
        own[np.argsort(-weight)[_MOST_CATEGORIES:]] = False
    else:
        own[np.argsort(-counts.sum(axis=0))[_MOST_EDGES:]] = False
    shown, rest = np.flatnonzero(own), counts.any(axis=0) & ~own
    names, merging = [labels[at] for at in shown], np.eye(len(labels))[:, shown]
    if rest.any():
        return [*names, f"({counted(int(rest.sum()), 'other')})"], np.column_stack([merging, rest])
    return names, merging


def _ten_thousandths(values: Floats) -> list[list[int]]:
    """Whole numbers are half as long in JSON, and these are most of the page's data."""
    return list(np.rint(np.nan_to_num(values) * 10_000).astype(int).tolist())
