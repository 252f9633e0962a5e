"""Values that a broken feed sends: far out of range, frozen, or replaced by a default."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from detectors.arrays import Floats, ratio, shares
from detectors.evidence import Baseline
from detectors.sketches import VALUE_CELLS, commonest_share
from stream.metrics.declaration import Family, Figure, Metric, movement
from stream.metrics.keys import Key
from stream.metrics.watch import (
    BROKEN_SHARE,
    FAULT_WEIGHT,
    RISE,
    UNKNOWN_LEVEL,
    Change,
    Watch,
    fault_watch,
    moved,
)
from stream.plan.fields.base import VALUES, Field, Figures
from stream.plan.fields.numeric import FEWEST_VALUES, NumericField
from stream.plan.layout import EVENTS
from stream.plan.plan import Plan
from stream.windows.summary import Binned, SummaryPart
from stream.wording import percent

NEW_VALUE = "new_value_rate"
# These were settled on the scoreboard's tuned streams.
_RARE_SHARE = 0.04  # of the reference, in the cell of a value that could be a default
_OVER_RUNNER_UP = 1.5  # drift raises the shares of many values and bins, and a default only one's
_END_BINS = 2  # those beyond the reference, and its outer fortieth
_FROZEN_SHARE = 0.999
_MOST_USUAL = 2 / 3  # a value that was commoner than this takes over a window by drift alone
_FROZEN_BY_CHANCE = 1e-6
_DEFAULT_ERROR = 0.12  # sure enough of no default to see a frozen value in a stream's first window
_RANGE_EFFECT_SD = 0.25  # from none to 1.5% of events; the sum grows from about 0.4%
_TOLERANCE_SD, _EFFECT_SD = np.array([0.25, 0.5]), np.array([0.25, 1.0])


def _inputs(plan: Plan) -> list[Field]:
    """A decision of one kind is the model's doing, and has alerts of its own."""
    return [
        own
        for own in plan.fields
        if own is not plan.roles.decision and (own.is_ordered or own.single_value_bins)
    ]


def _range_of(plan: Plan, field: Field) -> tuple[float, float] | None:
    feature = plan.config.features.get(field.name)
    return (feature and feature.range) or field.plausible_range


def _parts(plan: Plan) -> Iterator[SummaryPart]:
    def in_cells(field: NumericField, binned: Binned) -> Floats:
        """Drift brings new values to a field's ends, so only those in its middle count as new."""
        codes, size = binned.codes[field.name], 2 * VALUE_CELLS
        cells = field.cells(binned.events.numbers[field.name])
        cells[(codes < _END_BINS) | (codes >= field.value_bins - _END_BINS)] %= VALUE_CELLS
        cells[codes >= field.value_bins] = size
        return binned.split.totals(cells, size + 1)[:, :-1]

    def out_of_range(name: str, low: float, high: float, binned: Binned) -> Floats:
        values = binned.events.numbers[name]
        rows = np.flatnonzero((values < low) | (values > high))
        found = binned.split.index[rows[np.isfinite(values[rows])]]
        return 1.0 * np.bincount(found, minlength=len(binned.split.windows))[:, None]

    for field in _inputs(plan):
        if isinstance(field, NumericField) and (bounds := _range_of(plan, field)):
            yield SummaryPart(f"cells:{field.name}", 2 * VALUE_CELLS, partial(in_cells, field))
            count = partial(out_of_range, field.name, *bounds)
            yield SummaryPart(f"out_of_range:{field.name}", 1, count, cells=[bounds])


def _out_of_range(plan: Plan, name: str, summaries: Floats) -> tuple[Floats, Floats]:
    return plan.part(summaries, f"out_of_range:{name}")[..., 0], summaries[..., EVENTS]


def value_cells(plan: Plan, name: str, summaries: Floats) -> tuple[Floats, Floats]:
    """A numeric field's counts by cell: of all values but the new ones, and of those."""
    cells = plan.part(summaries, f"cells:{name}", 2 * VALUE_CELLS)
    return cells[..., :VALUE_CELLS], cells[..., VALUE_CELLS:]


def new_value_keys(plan: Plan) -> list[Key]:
    """One for each feature whose reference says which values are new."""
    fields = (plan.by_name[name] for name in plan.config.features)
    return [
        Key(NEW_VALUE, own.name)
        for own in fields
        if isinstance(own, NumericField) and own.known_slots is not None
    ]


def _cells(plan: Plan, field: Field, summaries: Floats) -> Floats:
    if field.is_ordered:
        return np.asarray(np.add(*value_cells(plan, field.name, summaries)))
    return plan.counts(summaries, field.name)[..., VALUES]


def _commonest(field: Field, cells: Floats) -> Floats:
    return (
        commonest_share(cells)
        if field.is_ordered
        else shares(cells)[..., : field.single_value_bins].max(axis=-1)
    )


def _figures(plan: Plan, summaries: Floats, _: bool) -> Iterator[Figure]:
    for field in _inputs(plan):
        present = plan.counts(summaries, field.name)[:, VALUES].sum(axis=1)
        yield Figure(
            Key("repeated_value_rate", field.name), present, _commonest(field, _cells(plan, field, summaries))
        )
        if field.is_ordered:
            hits, events = _out_of_range(plan, field.name, summaries)
            yield Figure(Key("out_of_range_rate", field.name), events, ratio(hits, events))
    for key in new_value_keys(plan):
        others, new = value_cells(plan, key.field, summaries)
        present, fresh = (others + new).sum(axis=1), new.sum(axis=1)
        yield Figure(key, present, ratio(np.where(fresh == 0, 0, commonest_share(new) * fresh), present))


def _watches(plan: Plan) -> Iterator[Watch]:
    for field in _inputs(plan):
        if bounds := _range_of(plan, field):
            # A range that an edit has stated since the reference was counted is taken to hold in it.
            reference = plan.reference if bounds == field.plausible_range else np.nan_to_num(plan.reference)
            count = partial(_out_of_range, plan, field.name)
            watch = fault_watch(
                Key("out_of_range_rate", field.name), count, reference, about={"range": bounds}
            )
            yield replace(watch, effect_sd=np.array([_RANGE_EFFECT_SD]))
        if not np.isnan(_cells(plan, field, plan.reference)).any():
            yield _repeats_watch(plan, field)


def _repeats_watch(plan: Plan, field: Field) -> Watch:
    """Its channels are the share of a value that was rare in the reference, and having no other value."""
    usual, (usual_top,) = (
        shares(_cells(plan, field, plan.reference)),
        _commonest(field, _cells(plan, field, plan.reference[None])),
    )
    # A new model may well give many events one score, as trees do, and the score's own alert sees that.
    is_varied = (
        field.is_ordered and field.name in plan.config.features and np.count_nonzero(usual) >= FEWEST_VALUES
    )
    could_be_default = (usual < _RARE_SHARE) & is_varied

    def bin_shares(summaries: Floats) -> Floats:
        return shares(field.psi_counts(plan.counts(summaries, field.name))[..., :-1])

    usual_by_bin, may_default = bin_shares(plan.reference), could_be_default.any()

    def default_share(summaries: Floats, cells: Floats, events: Floats) -> Floats:
        excess, by_bin = shares(cells) - usual, bin_shares(summaries) - usual_by_bin
        own, (second, first) = (excess * could_be_default).max(axis=1), np.sort(by_bin)[:, -2:].T
        # A shift piles values up at a floor or a ceiling, but it also fills the rest of that bin.
        runner_up = np.max([np.sort(excess)[:, -2], second, first - own], axis=0).clip(0)
        beyond = own - _OVER_RUNNER_UP * runner_up - ratio(1, events)
        return np.asarray(beyond.clip(0))

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        cells = _cells(plan, field, summaries)
        top, events = _commonest(field, cells), cells.sum(axis=1)
        default = default_share(summaries, cells, events) if may_default else ratio(0, events)
        frozen = np.where(
            top < _FROZEN_SHARE,
            0,
            np.where(usual_top**events < _FROZEN_BY_CHANCE, top * (usual_top <= _MOST_USUAL), np.nan),
        )
        return np.array([default, frozen]).T, np.array([events, events]).T

    def describe(period: Floats, *_: Floats) -> Change:
        before, now = _commonest(field, _cells(plan, field, np.vstack([plan.reference, period])))
        if now < _FROZEN_SHARE and may_default:
            (seen,) = shares(_cells(plan, field, period))
            cell = np.argmax((seen - usual) * could_be_default)
            before, now = np.maximum(
                [usual[cell], seen[cell]] - (1 - np.array([usual[cell], seen[cell]])) / (VALUE_CELLS - 1), 0
            )
        return Change("up", moved(before, now, np.nan))

    baseline = Baseline(np.full(2, 0.001), np.ones(2), np.array([_DEFAULT_ERROR, UNKNOWN_LEVEL]))
    return Watch(
        Key("repeated_value_rate", field.name),
        "quality",
        baseline,
        _EFFECT_SD,
        np.full(2, 0.5),
        measure,
        describe,
        _TOLERANCE_SD,
        RISE,
        FAULT_WEIGHT,
        is_fault=np.array([True, False]),
        is_novel=True,
        level_from="windows",
        breaks_above=BROKEN_SHARE,
    )


def _range_sentence(key: Key, figures: Figures) -> str:
    low, high = figures["range"]
    return f"{key.field} outside {low:.4g} to {high:.4g}: {movement(figures, percent, ' of events')}"


FAMILY = Family(
    metrics=[
        Metric(
            "out_of_range_rate",
            "Out of range",
            "Share of events outside the feature's range or, with none stated, far beyond the reference's",
            "share",
            sentence=_range_sentence,
            is_of_counts=True,
        ),
        Metric(
            "repeated_value_rate",
            "Commonest value",
            "Share of the usable values that equal the commonest; for numbers, an estimate",
            "share",
            sentence=lambda key, figures: (
                f"{key.field} has one and the same value: about {movement(figures, percent)}"
            ),
        ),
        Metric(
            NEW_VALUE,
            "Commonest new value",
            "Estimated share of the commonest value among those that were rare or absent in the reference",
            "share",
            sentence=lambda key, figures: (
                f"{key.field} keeps taking one value that was rare or absent: about {percent(figures['now'])}"
            ),
        ),
    ],
    figures=_figures,
    watches=_watches,
    parts=_parts,
)
