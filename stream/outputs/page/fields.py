"""Each field's PSI over time, and its distribution against the reference's."""

import numpy as np

from detectors.arrays import Floats, shares
from detectors.psi import psi_from_counts, psi_terms
from stream.metrics.families.blame import ranked_fields
from stream.metrics.families.fields import noise_of, psi_of
from stream.metrics.keys import Key
from stream.metrics.rates import FEWEST_EVENTS
from stream.outputs.page.outline import FEWEST_COLUMNS
from stream.outputs.page.periods import REFERENCE, Json, Periods, plain
from stream.plan.fields.base import Field
from stream.wording import counted, one_line

_MOST_PAIRED = 36
_MOST_CATEGORIES = 16
_MOST_EDGES = 40


def fields(periods: Periods) -> list[Json]:
    """Worst first: those with alerts, and then those that matter most. The last are left out if need be."""
    plan, now, every = periods.plan, periods.place["now"], periods.place["all"]

    def concern(name: str) -> tuple[bool, bool]:
        alerting = periods.alerting[Key("psi", name)]
        return bool(alerting[now]), bool(alerting[every])

    ranked = sorted(ranked_fields(plan, periods.summaries[now]), key=concern, reverse=True)
    shown, pairs = ranked[: max(periods.outline.cells // FEWEST_COLUMNS, 1)], paired(periods)
    return [_field(periods, plan.by_name[name], pairs) for name in shown]


def paired(periods: Periods) -> list[int]:
    """The periods that have a PSI against each other, as many as there is room for."""
    every, room = periods.outline.periods, FEWEST_COLUMNS * periods.outline.cells / len(periods.plan.fields)
    ranked = sorted(
        range(len(every)), key=lambda at: (every[at].kind in ("column", "evidence"), every[at].kind)
    )
    return ranked[: int(np.clip(np.sqrt(room), 4, _MOST_PAIRED))]


def _field(periods: Periods, field: Field, pairs: list[int]) -> Json:
    plan, few = periods.plan, periods.events < FEWEST_EVENTS
    counts = field.psi_counts(plan.counts(periods.summaries, field.name))
    terms = psi_terms(counts[REFERENCE], counts)
    labels, merging = _shown_bins(field, counts, terms[[periods.place["all"], periods.place["now"]]])
    floor_sd = periods.pieces.verdicts[-1].on(Key("psi", field.name)).floors_sd
    between = np.array([psi_from_counts(counts[at], counts[pairs]) for at in pairs])
    return {
        "name": field.name,
        "label": one_line(field.name),
        "psi": plain(np.where(few, np.nan, psi_of(plan, field, periods.summaries)), 5),
        "noise": plain(np.where(few, np.nan, noise_of(plan, field, periods.summaries)), 4),
        "between": plain(np.where(few[pairs] | few[pairs, None], np.nan, between), 3),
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
        moved = np.nan_to_num(terms[:, named]).max(axis=0) * own[named]
        moved[: _MOST_CATEGORIES // 2] = np.inf  # the commonest come first
        own[np.argsort(-moved, kind="stable")[_MOST_CATEGORIES:]] = False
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
